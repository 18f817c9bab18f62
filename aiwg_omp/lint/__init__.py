"""A library's build, seen by its author."""
