"""Type aliases that the server and the client share."""

from typing import Any

# A JSON object, as in a request, a reply or a hook's payload.
Json = dict[str, Any]
