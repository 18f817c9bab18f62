"""Templates of generated files, and the built-in source."""
