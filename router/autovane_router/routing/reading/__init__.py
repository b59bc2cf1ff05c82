"""Reads a request: who sent it, what it is for, and what the person typed."""

from autovane_router.routing.reading.reader import read_turn

__all__ = ["read_turn"]
