"""Renders on a Dask cluster. See docs/farm.md.

`film` is the way in. `crew` deals pieces out to each machine's `worker`, and `yard` keeps them.
"""
