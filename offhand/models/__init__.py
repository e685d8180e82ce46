"""Reaching a model: routing, the chain, one completion, the catalogue and transport. Standard library only."""
