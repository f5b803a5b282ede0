"""The fixed-tick engine: events go in, and a frame comes out."""
