"""The window and the tray: the only package that imports Qt."""

import builtins

import PySide6.QtCore  # noqa: F401

# PySide wraps every later import to see whether the module asks for `__feature__`. To do that it
# reads the module's source, which Python then keeps: 15 MiB in all. We use no such feature.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
