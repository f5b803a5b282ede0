"""Layers, crossfades and long shows, in the window."""

import itertools

from benchmarks import rig


def show_of(screen: rig.Rig, sketches: list[str], seconds: float, crossfade: float) -> str:
    scenes = (
        f'[[scene]]\nseconds = {seconds}\ncrossfade = {crossfade}\nlayer = [{{ sketch = "{s}" }}]\n'
        for s in sketches
    )
    (screen.folder / "show.toml").write_text("version = 1\n" + "".join(scenes))
    return "show.toml"


def measure():
    with rig.screen() as screen:
        screen.warm("wave", "flow")
        yield "wave + flow, 1080p", screen.play("run", "wave", "flow", "--seconds", 10)
        for pair in itertools.combinations(rig.SKETCHES, 2):
            yield (
                f"{' + '.join(pair)}, 720p",
                screen.play("run", *pair, "--size", "1280x720", "--seconds", 5),
            )
        every_change = ["wave", "chladni", "refract", "flow", "wave", "refract", "chladni", "flow"]
        show = show_of(screen, every_change, 3, 2)
        screen.warm(show, "--size", "1280x720")
        yield (
            "crossfading through all four, 720p",
            screen.play("run", show, "--size", "1280x720", "--seconds", 25),
        )
        show = show_of(screen, (every_change * 7)[:50], 0.4, 0.1)
        yield "50 scenes, 720p", screen.play("run", show, "--size", "1280x720", "--seconds", 21)
