"""What `run`, `render` and `replay` do, for the command line and for Python alike."""
