"""What runs in an engine process, which the host may kill at any moment."""
