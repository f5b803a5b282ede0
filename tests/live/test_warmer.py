"""Which process takes over when the one that plays is lost."""

from pathlib import Path

import psutil
from screen import alive, until
from shows import performing, write

from sketchbook.live import warmer

SKETCH = """
import os
from pathlib import Path
import sketchbook as sb

class Mine(sb.Sketch):
    pass
"""


def process_of(engine):
    return psutil.Process(engine._process.pid)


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
        reserve = process_of(pool._reserve)
        process_of(host._supervisor._engine).kill()
        host.tick()
        assert process_of(host._supervisor._engine) == reserve and host.index == 2


def test_a_standby_that_has_grown_is_replaced_once_there_is_a_reserve(monkeypatch):
    monkeypatch.setattr(warmer, "RISKY_SECONDS", 0)
    with performing(write("mine.py", SKETCH)) as host:
        host._reloader.start()
        passed, pool = host._reloader.passed, host._reloader._pool
        write("mine.py", SKETCH + "# first")
        until(lambda: passed)
        standby = process_of(until(lambda: pool._standby))
        write("mine.py", SKETCH + "os.kept = b'1' * (400 << 20)")
        until(lambda: not alive(standby))
        assert pool.has_reserve
        until(lambda: pool.has_standby)
