"""What an owner can do to a run. Each command of `aiwg auto` that writes is a function here."""
