"""Everything known about Oh My Pi: paths, names, settings and its RPC mode."""
