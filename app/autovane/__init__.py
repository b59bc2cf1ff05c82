"""What a person touches: the window, the command line and client set-up."""
