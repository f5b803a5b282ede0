"""Makes a live show's clip: `TAKE OUT START SECONDS TICK AUDIO PROGRESS HANDLE...`.

Standard input is a snapshot, and the handles are of files with the live pictures' last frames.
"""

import mmap
import sys
from pathlib import Path

from sketchbook import processes
from sketchbook.app.own_process import claim_this_process
from sketchbook.app.replaying import replay
from sketchbook.engine.snapshot import Snapshot
from sketchbook.export.exporter import ProgressBar
from sketchbook.terminal import exit_after


class _OneSnapshot:
    """The show's own, from before that tick. Tick 0 stands for none."""

    def __init__(self, tick: int) -> None:
        self._tick = tick

    def ticks(self) -> list[int]:
        return [self._tick] if self._tick else []

    def load(self, tick: int) -> memoryview:
        return memoryview(mmap.mmap(0, 0, access=mmap.ACCESS_READ))

    def save(self, tick: int, snapshot: Snapshot) -> None:
        """No later clip would want it."""


if __name__ == "__main__":
    take, out, start, seconds, tick, audio, progress, *handles = sys.argv[1:]
    ProgressBar.shared = (
        processes.SharedBuffer(processes.descriptor_of(int(progress))).view(8).cast("d")
    )
    claim_this_process()
    exit_after(
        lambda: replay(
            Path(take),
            out=out,
            start=float(start),
            seconds=float(seconds),
            audio=audio,
            trust=True,
            quick=True,
            threads=1,
            recent_frames=[processes.descriptor_of(int(handle)) for handle in handles],
            snapshots=_OneSnapshot(int(tick)),
        )
    )
