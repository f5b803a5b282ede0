"""Runs a function where Link and NDI, which announce themselves, can reach only each other."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

PROGRAMS = ("unshare", "ip", "dbus-daemon", "avahi-daemon")
# Its own processes too, so that the daemons end with it.
_UNSHARE = [
    "unshare",
    *["-r"] * bool(os.name == "posix" and os.geteuid()),
    "-nmpf",
    "--mount-proc",
    "--kill-child",
]
_SET_UP = """
ip link set lo up multicast on
ip route add 224.0.0.0/4 dev lo
mount -t tmpfs none /run
mkdir -p /run/dbus /run/avahi-daemon
dbus-daemon --system --fork --nopidfile
avahi-daemon --no-chroot --no-drop-root --no-rlimits --daemonize
"""


@cache
def is_possible() -> bool:
    try:
        return not subprocess.run([*_UNSHARE, "sh", "-ec", _SET_UP], capture_output=True).returncode
    except OSError:
        return False


def check_inside() -> None:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is a real network"


def run(function: Callable[[], object], timeout: float = 600) -> str:
    """What it printed."""
    module, name = function.__module__, function.__name__
    code = (
        f"import sys; sys.path[:0] = {[*sys.path, str(Path(__file__).parent.parent)]!r}\n"
        f"import {__name__}; {__name__}.check_inside()\n"
        f"import {module}; {module}.{name}()"
    )
    command = [*_UNSHARE, "sh", "-ec", _SET_UP + '"$@"', "sh", sys.executable, "-P", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
