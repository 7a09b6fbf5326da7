"""Moving memory in and out. `reading` and `digests` also run in the client, without Django."""
