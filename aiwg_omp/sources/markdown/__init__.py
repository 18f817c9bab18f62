"""Read a Markdown resource, however it was saved."""
