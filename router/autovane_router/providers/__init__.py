"""Provider kinds: addresses, authentication, model listing and quirks."""
