"""Fixtures that run the real OMP."""
