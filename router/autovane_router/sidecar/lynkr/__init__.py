"""Lynkr as an engine: finding Node, installing the package, and asking it for a tier."""
