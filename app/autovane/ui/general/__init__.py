"""The General page."""
