"""What the client and the server share: MCP tool definitions, limits, digests, redaction, agent
configuration and the context window breakdown. It imports neither side, and never Django.
"""
