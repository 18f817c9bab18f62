"""The OMP of a run: what it is started with, what it is told, and how its frames are read."""
