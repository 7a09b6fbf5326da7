"""The audit log: a hash chain of events, with its search, export and verification."""
