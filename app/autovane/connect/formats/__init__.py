"""Editors that change one value in a file and leave the rest of its text alone."""
