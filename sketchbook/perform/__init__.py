"""Drives the engine: by the wall clock for a show, or as fast as it will go for a render."""
