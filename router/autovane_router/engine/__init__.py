"""The built-in sidecar: a program that scores how hard a turn is."""
