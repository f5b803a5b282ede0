"""The show's end of the spare process."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchbook.errors import Stuck
from sketchbook.perform.jobs import OVERTIME, Job, Verdict

MOST_COMPILED = 120
"""numba never frees compiled code, so after this many functions the process is replaced."""


class Spare:
    """This module is quick to import, so the process can start up while the show does."""

    def __init__(self, idle: bool = False) -> None:
        """An `idle` one, which nobody waits for, gets only the time that would go unused."""
        self._idle = idle
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def judge(self, job: Job) -> Verdict:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        self._log.seek(0)
        self._log.truncate()
        try:
            process.stdin.write(msgspec.json.encode(job) + b"\n")
            process.stdin.flush()
            verdict = msgspec.json.decode(process.stdout.readline(), type=Verdict)
        except (OSError, ValueError, msgspec.DecodeError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            late = -process.wait() == OVERTIME
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")
            verdict = Verdict(_obituary(log, late, job), compiled=MOST_COMPILED)
        if verdict.compiled >= MOST_COMPILED:
            self._stop()
        return verdict

    def wake(self, *starting: str) -> None:
        """It helps to compile the sketches that are `starting`."""
        if not self._process and not self._closed:
            self._start(*starting)

    def close(self) -> None:
        self._closed = True
        if self._process:
            self._process.kill()
            self._process.wait()

    def _start(self, *starting: str) -> subprocess.Popen[bytes]:
        if self._closed:
            raise InterruptedError("the show is over")
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._process = start_behind(
            "sketchbook.cli.spare",
            *["--idle"] * self._idle,
            *starting,
            idle=self._idle,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        return self._process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
            self._log.close()


def start_behind(
    module: str, *args: str, idle: bool = False, **streams: object
) -> subprocess.Popen[bytes]:
    """Run a module at a priority below the show's, out of reach of the terminal's Ctrl-C."""
    flags = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) | getattr(
        subprocess, "CREATE_NEW_PROCESS_GROUP", 0
    )
    # -P, because the current folder may well hold a wave.py.
    command = [sys.executable, "-P", "-m", module, *args]
    group = {"process_group": 0} if os.name == "posix" else {}
    process = subprocess.Popen(command, creationflags=flags, **group, **streams)  # type: ignore[call-overload]
    if hasattr(os, "setpriority"):
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 19 if idle else 8)
            if idle and hasattr(os, "SCHED_IDLE"):
                os.sched_setscheduler(process.pid, os.SCHED_IDLE, os.sched_param(0))
    return process


def _obituary(log: str, late: bool, job: Job) -> str:
    """The user's line and the cause, out of what faulthandler wrote."""
    homes = [Path(path) for path in job.homes.values()]
    frames = re.findall(r'File "([^"]+)", line (\d+)', log)
    # faulthandler escapes whatever is not ASCII.
    folders = {
        str(home.parent).encode("ascii", "backslashreplace").decode(): home.parent for home in homes
    }
    places = (
        f"{folders[os.path.dirname(path)] / os.path.basename(path)}:{line}"
        for path, line in frames
        if os.path.dirname(path) in folders
    )
    if late or "Timeout (" in log:
        cause = str(Stuck())
    else:
        crash = re.search(r"(?:Fatal Python error|Windows fatal exception): (.*)", log)
        last_words = crash[1] if crash else log.strip().rpartition("\n")[2][:200] or "it exited"
        cause = f"this ended the process that it was tried in ({last_words})"
    return f"{next(places, homes[0] if homes else 'the sketch')}: {cause}"
