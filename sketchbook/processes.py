"""Starts other Python processes of ours, shares memory with them, and ties their lives to ours."""

import ctypes
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from typing import Any

ENVIRONMENT = {
    # It decides the order of a set of strings. Dask's workers have this one unless told otherwise.
    "PYTHONHASHSEED": "6640",
}
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on our cores.


def python_command(module: str, *args: str) -> list[str]:
    """With -P, as the current folder may well hold a wave.py."""
    return [sys.executable, "-P", "-m", module, *args]


def orders_sets_our_way() -> bool:
    return os.environ.get("PYTHONHASHSEED") == ENVIRONMENT["PYTHONHASHSEED"]


def start(
    module: str, *args: str, handles: Sequence[int] = (), **streams: Any
) -> subprocess.Popen[bytes]:
    """Run a module out of reach of the terminal's Ctrl-C. It inherits `handles`."""
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        streams["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        streams["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
    else:
        # Not a session of its own, which Linux would give an equal share whatever its priority.
        streams |= {"process_group": 0, "pass_fds": handles}
    return subprocess.Popen(python_command(module, *args), env=os.environ | ENVIRONMENT, **streams)


def handle_of(descriptor: int) -> int:
    """An open file as `start` passes it on."""
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.get_osfhandle(descriptor)
    return descriptor


def descriptor_of(handle: int) -> int:
    if sys.platform == "win32":
        import msvcrt

        handle = msvcrt.open_osfhandle(handle, os.O_RDWR)
    os.set_inheritable(handle, False)
    return handle


def start_linked(
    module: str, files: Sequence[int], *args: str, **streams: Any
) -> tuple[subprocess.Popen[bytes], Any]:
    """Run a module that calls `join_parent`. Gives its process, and our end of a link to it."""
    from multiprocessing import Pipe

    ours, theirs = Pipe()
    with theirs:
        handles = [theirs.fileno(), *map(handle_of, files)]
        listed = ",".join(map(str, handles))
        return start(module, listed, *args, handles=handles, stdin=subprocess.PIPE, **streams), ours


def join_parent() -> tuple[Any, list[int], list[str]]:
    """The link, files and arguments that `start_linked` gave this process, which ends with it."""
    from multiprocessing import connection

    end_with_parent()
    link, *files = map(int, sys.argv[1].split(","))
    kind = getattr(connection, "PipeConnection", connection.Connection)
    return kind(link), list(map(descriptor_of, files)), sys.argv[2:]


def nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("sketchbook")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


class SharedBuffer:
    """It only ever grows, so a view of it stays valid."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = nameless_file() if descriptor is None else descriptor
        self._map: mmap.mmap | None = None

    def view(self, size: int) -> memoryview:
        if self._map is None or len(self._map) < size:
            if os.name == "posix" and os.fstat(self.descriptor).st_size < size:
                os.ftruncate(self.descriptor, size)  # On Windows, mapping it does this.
            self._map = mmap.mmap(self.descriptor, size)
        return memoryview(self._map)[:size]

    def close(self) -> None:
        os.close(self.descriptor)


def lower_priority(process: int, idle: bool = False) -> None:
    """An `idle` process gets only the time that would go unused."""
    import psutil

    try:
        if sys.platform == "win32":
            level = psutil.IDLE_PRIORITY_CLASS if idle else psutil.BELOW_NORMAL_PRIORITY_CLASS
        else:
            level = 19 if idle else 8
        psutil.Process(process).nice(level)
        if idle and sys.platform == "linux":
            os.sched_setscheduler(process, os.SCHED_IDLE, os.sched_param(0))
    except (OSError, psutil.Error):
        return


def end_with_parent() -> None:
    """The parent holds our standard input open and never writes to it, so it closes only at its end.

    On POSIX the system then ends this process and its children, even from code that holds the GIL.
    """
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform != "win32":
        import fcntl

        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGIO, libc._exit)  # On macOS it is ignored by default.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, fcntl.fcntl(lifeline, fcntl.F_GETFL) | os.O_ASYNC)
    leave = os._exit

    def wait() -> None:
        os.read(lifeline, 1)
        leave(1)

    threading.Thread(target=wait, name="lifeline", daemon=True).start()


def ask_to_stop(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.send_signal(signal.CTRL_BREAK_EVENT)
    else:
        process.terminate()
