"""Translation: messages, their checks, and the catalogue formats."""
