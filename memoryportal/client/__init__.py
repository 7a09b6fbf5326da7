"""What runs on a developer's machine. It never imports Django."""

from typing import Any

Json = dict[str, Any]
