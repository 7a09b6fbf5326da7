"""Setting agents up to run the hook and the MCP server."""
