"""Renders on a Dask cluster."""
