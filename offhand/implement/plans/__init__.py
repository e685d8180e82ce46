"""Markdown plans, read into steps. Start with plan.py."""
