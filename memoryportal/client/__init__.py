"""All that runs on a developer's machine: the commands, the hooks and the stdio MCP server.

It talks to the server over HTTP only, and imports neither Django nor a server app.
"""
