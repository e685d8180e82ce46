"""`delegate` with files: a chore. Start with delegate.py."""
