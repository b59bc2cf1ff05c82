"""One module for each client that can be connected."""
