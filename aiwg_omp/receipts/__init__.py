"""Proof of what was written: receipts, their folders, the journal, merge bases and the lock."""
