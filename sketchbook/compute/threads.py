"""The threads that help with kernels. They sleep between jobs, and every device shares them."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from typing import Any

_shares = queue.SimpleQueue[tuple[Any, ...]]()
_helpers: list[threading.Thread] = []


def run_together(work: Callable[..., None], args: tuple[Any, ...], helpers: int) -> None:
    """Call `work` here, and on so many other threads if they get to it in time.

    Whoever holds a share's lock has it. A pool of futures would cost twice as much a call.
    """
    while len(_helpers) < helpers:
        _helpers.append(helper := threading.Thread(target=_help, name="kernel", daemon=True))
        helper.start()
    claims = [threading.Lock() for _ in range(helpers)]
    errors: list[Exception] = []
    for claim in claims:
        _shares.put((claim, work, args, errors))
    work(*args)
    for claim in claims:
        claim.acquire()
    if errors:
        raise errors[0]


def _help() -> None:
    while True:
        _take(*_shares.get())


def _take(
    claim: threading.Lock, work: Callable[..., None], args: tuple[Any, ...], errors: list[Exception]
) -> None:
    if claim.acquire(blocking=False):
        try:
            work(*args)
        except Exception as error:
            errors.append(error)
        claim.release()
