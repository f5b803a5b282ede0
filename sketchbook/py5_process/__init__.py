"""The process in which a plain py5 sketch plays: Processing with no window, one frame at a time."""
