"""Scenes are set up beside the show."""

from screen import until
from shows import staged, write

from sketchbook import events as ev
from sketchbook.runner.preloader import MOST_TRIES, Preloader

SKETCH = """
import threading
import sketchbook as sb

class Mine(sb.Sketch):
    def setup(self, world):
        self.beside = threading.current_thread() is not threading.main_thread()
"""
SCENE = '[[scene]]\nname = "{}"\nlayer = [{{ sketch = "mine.py" }}]\n'


def test_the_next_scene_is_built_ahead_after_any_number_of_edits():
    write("mine.py", SKETCH)
    stage = staged(write("show.toml", SCENE.format("one") + SCENE.format("two")))
    preloader, cue = Preloader(print), ev.Cue("two")

    def is_ready():
        ready = preloader.tend(stage, []).ready
        preloader.start_jobs()
        return cue in ready

    for revision in range(1, 2 * MOST_TRIES):
        stage.change(ev.Reload(stage.layers[0].plan.sketch, revision))
        until(is_ready)
    stage.change(cue, preloader.take(stage, cue))
    assert stage.playing.scene.name == "two" and stage.layers[0].instance.sketch.beside
