"""What a run does to files: snapshots of them, and showing, undoing and applying its changes."""
