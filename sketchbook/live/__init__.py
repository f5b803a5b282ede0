"""The host of a live show. It runs none of a sketch's code: the engine's process does."""
