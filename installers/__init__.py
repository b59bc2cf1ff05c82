"""Builds the desktop packages. `python3 dev.py build` runs it in a clean environment."""
