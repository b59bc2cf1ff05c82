"""Replaces the stock hook, which takes in all of pydantic 1. pydantic imports its parts by name."""

from PyInstaller.utils.hooks import collect_submodules

hiddenimports = collect_submodules("pydantic", lambda name: not name.endswith((".v1", ".mypy")))
excludedimports = ["pydantic.v1"]
