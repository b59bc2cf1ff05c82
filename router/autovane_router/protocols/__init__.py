"""Wire formats: bytes in, bytes out, no I/O."""
