"""The things that a deployment can own: a file, the marker block and an MCP server."""
