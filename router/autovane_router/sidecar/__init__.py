"""The supervised child process that scores turns."""
