"""Plumbing that knows nothing of agents: files, the cache, git, progress and templates."""
