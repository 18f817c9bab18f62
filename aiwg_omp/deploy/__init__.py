"""From a build and what is on disk to a plan, and the one writer that carries it out."""
