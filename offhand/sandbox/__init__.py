"""The private copy, and the walls around a command that runs in it."""
