"""One module per kind of provider; registry.py lists them."""
