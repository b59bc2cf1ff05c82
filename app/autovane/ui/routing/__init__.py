"""The Auto routing page."""
