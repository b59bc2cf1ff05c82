"""Adjusts tiers from evidence gathered on this machine."""
