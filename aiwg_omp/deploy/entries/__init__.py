"""The things that a deployment can own: a file, the marker block and an MCP server.

To add a type, subclass `Entry` (entry.py) and list it in `ENTRY_TYPES` (table.py).
"""
