"""Why OMP does or does not see something."""
