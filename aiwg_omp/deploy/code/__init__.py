"""A source's code: hooks, MCP servers and extensions. None of it is deployed without consent."""
