"""Which process takes over when the one that plays is lost."""

from pathlib import Path

import psutil
from screen import until
from shows import performing, write

SKETCH = """
import os
from pathlib import Path
import sketchbook as sb

class Mine(sb.Sketch):
    def step(self, tick):
        Path("pid").write_text(str(os.getpid()))
"""


def test_after_a_loss_a_reserve_takes_over_though_the_standby_is_on_trial():
    with performing(write("mine.py", SKETCH)) as host:
        host._reloader.start()
        pool = host._reloader._pool
        until(lambda: pool.has_standby)
        assert not pool.has_reserve, "a show that goes well spends no memory on one"
        write("mine.py", SKETCH + "os._exit(1)")
        until(lambda: pool.has_standby and pool.has_reserve)
        write("mine.py", SKETCH + "Path('on trial').touch(); __import__('time').sleep(99)")
        until(Path("on trial").exists)
        playing, ready = int(Path("pid").read_text()), psutil.Process().children()
        psutil.Process(playing).kill()
        host.tick()
        assert int(Path("pid").read_text()) in {process.pid for process in ready} - {playing}
