"""Settings, keys, tokens and the folders that hold them."""
