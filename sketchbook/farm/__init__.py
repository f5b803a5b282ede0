"""Renders on a Dask cluster. See docs/farm.md."""

from collections.abc import Callable
from functools import partial

from sketchbook.export.exporter import Exporter


def exporter_for(cluster: str, local_workers: int | None) -> Callable[..., Exporter]:
    """Without a cluster, the one that works on this machine."""
    if not cluster:
        return Exporter
    from sketchbook.farm.farm_export import FarmExporter

    return partial(FarmExporter, address=cluster, local_workers=local_workers)
