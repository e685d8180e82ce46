"""The parts of speed.py. Each yields rows of its table."""
