"""The py5 host: the only part that imports py5, and only once a window or a pen is needed."""
