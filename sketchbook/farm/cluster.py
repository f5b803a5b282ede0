"""Reaches a Dask scheduler, or starts one."""

import logging
import os
import signal
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sketchbook import compute
from sketchbook.errors import SketchbookError

CONNECT_SECONDS = 5
_LOGGERS = "distributed", "distributed.client", "tornado", "tornado.application", "asyncio"


@contextmanager
def connected(address: str, local_workers: int | None) -> Iterator[Any]:
    try:
        import cryptography  # noqa: F401
        import dask
        from distributed import Client
    except ImportError:
        raise SketchbookError(
            '--cluster needs Dask. Install the farm extra: pip install ".[farm]" in a clone.'
        ) from None
    if not os.environ.get("SKETCHBOOK_DEBUG"):  # Dask logs tracebacks of what we put into words.
        for name in _LOGGERS:
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [logging.NullHandler()], False
        warnings.filterwarnings("ignore", module="distributed")
        warnings.filterwarnings("ignore", "Sending large graph")
    with ExitStack() as leaving:
        leaving.enter_context(dask.config.set({"distributed.diagnostics.computations.nframes": 0}))
        cluster = (
            _local(leaving, local_workers or compute.cores()) if address == "local" else address
        )
        try:
            client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception:  # Each kind of wrong address has an error of its own.
            raise SketchbookError(
                f"Cannot reach a Dask scheduler at {address[:100]}. Start one with `dask scheduler`"
                " and give its address, such as tcp://HOST:8786, or use --cluster local."
            ) from None
        leaving.callback(client.close)
        yield client


def _local(leaving: ExitStack, workers: int) -> Any:
    """Its keys exist only in memory and in a private folder, so no other user can connect."""
    import dask
    from distributed import LocalCluster

    scratch = leaving.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    no_pages: dict[str, Any] = {
        f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")
    }
    leaving.enter_context(dask.config.set(no_pages))
    os.environ["PYTHONSAFEPATH"] = "1"  # A sketch in this folder must not pass for a module.
    # Workers inherit this, and so leave Ctrl-C to us.
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        cluster = LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", memory_limit=0,
            dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False}, dashboard=False, local_directory=scratch,
            silence_logs=logging.CRITICAL + 1, env={"TMPDIR": scratch}, security=True,
        )  # fmt: skip
    finally:
        signal.signal(signal.SIGINT, before)
    return leaving.enter_context(cluster)
