"""Plain py5 sketches as layers. Each plays in a process of its own, which `py5_process` runs."""
