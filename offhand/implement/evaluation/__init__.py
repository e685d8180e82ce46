"""`offhand eval`: the workers on the project's own commits. Start with trials.py."""
