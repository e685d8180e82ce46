"""Reaching a model: routing, the chain and one client. Standard library only."""
