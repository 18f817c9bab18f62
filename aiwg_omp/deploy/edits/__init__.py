"""Diff, merge and restore: the commands that deal with the operator's edits."""
