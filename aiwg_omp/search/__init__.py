"""Find a resource by its name or by what it does, and read the files that it refers to."""
