"""`aiwg.yml`: where it is, what it may hold, and how it is read and written."""
