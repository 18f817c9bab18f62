"""Proof of what was written: manifests, the intent journal, merge bases and the lock."""
