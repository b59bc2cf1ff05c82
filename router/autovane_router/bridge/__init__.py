"""The loopback server, and the execution of a plan."""
