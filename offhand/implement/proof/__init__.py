"""Judging a change: its files, its tests, and the runs that prove it. Start with prover.py."""
