"""Git sources."""
