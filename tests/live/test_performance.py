"""How a live show answers requests. The tests tick it themselves."""

import itertools
import threading
import time
from pathlib import Path

import pytest
from screen import until
from shows import FLAT, performing, write

from sketchbook import events as ev
from sketchbook.live import keys
from sketchbook.live.inbox import Inbox

SLOW = FLAT + "\n    def setup(self, world):\n        open('built', 'a').write('x')\n"


def scenes(count, extra="", sketch=FLAT):
    write("flat.py", sketch)
    scene = '[[scene]]\nnote = {}\n{}\nlayer = [{{ sketch = "flat.py" }}]\n'
    return write("show.toml", "".join(scene.format(36 + n, extra) for n in range(count)))


def reaches(host, scene):
    until(lambda: host.tick() or host.state().scene == scene, f"scene {scene}", patience=30)


def test_cues_by_name_by_note_and_by_steps():
    with performing(scenes(4)) as host:
        for messages, scene in [
            ([ev.Command("next")] * 2, "3"),
            ([ev.Hit("note", 65.41)], "1"),
            ([ev.Command("previous")], "4"),
            ([ev.Cue("2")], "2"),
        ]:
            for message in messages:
                host.send(message)
            reaches(host, scene)


def test_a_timed_scene_changes_on_the_first_bar_after_its_time():
    with performing(scenes(2, "seconds = 0.2"), values={"on_bar": True}) as host:
        while host.state().scene == "1":
            time.sleep(0.02)
            host.tick()
        assert host.index - 1 == 60


def test_a_preset_waits_for_the_bar_even_if_the_clock_jumps_over_it():
    write("flat.py", FLAT)
    write("presets/flat/high.toml", "set.level = 9")
    with performing("flat.py", values={"on_bar": True}) as host:
        host.send(ev.LoadPreset("flat", "high"))
        for beat, level in [(1, 0), (3.85, 0), (4.1, 9)]:
            host.send(ev.Beat(beat, 120))
            host.tick()
            assert host.state().layers[0].values["level"] == level


def test_tapping_sets_the_tempo_and_the_bar():
    with performing(write("flat.py", FLAT), bpm=90) as host:
        for _ in range(5):
            host.send(ev.Command("tap"))
            for _ in range(12):
                host.tick()
        assert (host.state().bpm, host.state().beat) == pytest.approx((150, 5))


def test_every_press_of_a_key_counts_however_many_fall_in_one_tick():
    with performing(write("flat.py", FLAT)) as host:
        for presses, wanted in ("oobb", ("recorded", False)), ("oobbb", ("shown", True)):
            for key in presses:
                host.send(*keys.messages_for(key, host.state()))
            host.tick(ev.Late(stepped=False))
            assert (host.view.master["code"], host.view.master["blackout"]) == wanted


def test_a_show_that_can_never_catch_up_still_draws():
    class SlowerThanATick:
        def poll(self, start, end):
            time.sleep(3 * (end - start))

        def close(self):
            pass

    with performing(write("flat.py", FLAT)) as host:
        drawn, show = [], threading.Thread(target=host.run)
        host.controls.append(SlowerThanATick())
        host.watch(lambda frame: host.holding or drawn.append(host.index))
        show.start()
        try:
            until(lambda: drawn and drawn[-1] > 10, "a frame, once it is far behind", patience=20)
        finally:
            host.stopping.set()
            show.join()
        assert len(drawn) < drawn[-1] - 2


def test_an_edit_is_announced_by_the_file_that_changed():
    sketch = FLAT.replace("import sketchbook", "import shade\nimport sketchbook")
    write("shade.py", "DEPTH = 1")
    with performing(write("flat.py", sketch)) as host:
        host._reloader.start()
        for name, text, said in (
            ("shade.py", "DEPTH = 2", "Playing the edited shade.py, in flat.py"),
            ("flat.py", sketch + "# edited", "Playing the edited flat.py"),
        ):
            write(name, text)
            until(lambda said=said: host.tick() or host.state().notice == said, said)


def test_a_flood_of_cues_builds_few_scenes():
    sketch = SLOW + "        __import__('time').sleep(0.05)\n"
    with performing(scenes(3, sketch=sketch)) as host:
        for scene in itertools.islice(itertools.cycle("12"), 100):
            host.send(ev.Cue(scene))
            host.tick()
        host.send(ev.Cue("3"))
        reaches(host, "3")
    assert len(Path("built").read_text()) < 50


def test_a_flood_is_bounded_and_leaves_room_for_what_matters():
    inbox, last = Inbox(), [ev.Set("master", "blackout", True), ev.Record(False)]
    for n in range(20_000):
        inbox.put(ev.Hit(), at=1e12)
        for message in ev.Hit(), ev.Move(n, 0, True), ev.Cue(str(n)), ev.Command("clip"):
            inbox.put(message)
    assert all(map(inbox.put, last))
    taken = inbox.take(0)
    assert len(taken) < 200 and taken[-2:] == last
    assert [m.x for m in taken if isinstance(m, ev.Move)] == [0, 19_999]
    assert len(inbox.take(2e12)) < 200 and not inbox.take(2e12)
