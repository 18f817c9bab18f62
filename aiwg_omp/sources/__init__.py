"""Open a source, recognise its layout, and list its resources in the catalog."""
