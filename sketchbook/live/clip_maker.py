"""Makes a clip of a show's last seconds from its take, in a process of its own."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL

from sketchbook import processes
from sketchbook.errors import SketchbookError
from sketchbook.live.clip_snapshots import APART_SECONDS, ClipSnapshots
from sketchbook.live.made_files import MadeFiles
from sketchbook.live.recent_frames import RecentFrames
from sketchbook.live.supervisor import Supervisor

CLIP_SECONDS = 30
CLIP_REACH_SECONDS = CLIP_SECONDS + APART_SECONDS + 5
"""How far back the snapshot lies that a clip starts from, at most."""


class ClipMaker:
    def __init__(
        self, show: Supervisor, soundtrack: str, files: MadeFiles, tell: Callable[[str], None]
    ) -> None:
        self._show, self._soundtrack, self._files, self._tell = show, soundtrack, files, tell
        self.snapshots = ClipSnapshots(show, CLIP_SECONDS)
        self._making = threading.Thread()

    def make(self, take: Path, frames: RecentFrames | None, target: str) -> threading.Event:
        """The event is set once the process has started. It then finishes even if the show ends."""
        if self._making.is_alive():
            raise SketchbookError("The last clip is still being made. Try again in a moment.")
        end = self._show.view.now.next_tick * float(1 / self._show.plan.fps)
        start = max(end - CLIP_SECONDS, 0)
        tick, snapshot = self.snapshots.before(start)
        words = str(take.absolute()), target, repr(start), repr(end - start), str(tick)
        self._tell(f"Making {target} from the take")
        self._files.note(target, "Making it", 0.0)

        def work() -> None:
            time.sleep(0.5)  # for the take's latest lines to reach the disk
            # It may outlive us, so it gets no pipe of ours.
            with tempfile.TemporaryFile() as log, closing(processes.SharedBuffer()) as progress:
                files, share = frames.descriptors() if frames else [], progress.view(8).cast("d")
                handles = list(map(processes.handle_of, (progress.descriptor, *files)))
                making = processes.start(
                    "sketchbook.app.clip_main",
                    *words,
                    self._soundtrack,
                    *map(str, handles),
                    handles=handles,
                    stdin=snapshot,
                    stdout=DEVNULL,
                    stderr=log,
                )
                for file in files:
                    os.close(file)
                processes.lower_priority(making.pid)
                started.set()
                while making.poll() is None:
                    self._files.note(target, "Making it", share[0])
                    time.sleep(0.2)
                log.seek(0)
                said = log.read().decode(errors="replace").strip()[-400:]
            self._report(target, end - start, bool(making.returncode), said)

        started = threading.Event()
        self._making = threading.Thread(target=work, name="clip", daemon=True)
        self._making.start()
        return started

    def _report(self, target: str, seconds: float, failed: bool, said: str) -> None:
        if failed:
            self._files.note(target, "Failed")
            self._tell(f"No clip: {said}")
        else:
            self._files.note(target, f"{seconds:.0f} s", is_ready=True)
            remarks = [line for line in said.splitlines() if "differs" in line]
            self._tell(" ".join([f"Saved {target}", *remarks]))
