"""The commands that reach the sources' resources, deployed or not. Each has a module."""
