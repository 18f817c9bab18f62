"""Start OMP, talk to it, and stop it."""
