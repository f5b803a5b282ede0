from pathlib import Path
from typing import Annotated

from typer import Argument

from sketchbook.errors import SketchbookError


def info(name: Annotated[str, Argument(metavar="SKETCH|FILE")]) -> None:
    """Describe a sketch or a show; or, for a file that sketchbook made, say how to make it again."""
    from sketchbook.discovery.catalog import Catalog, is_path
    from sketchbook.discovery.plugins import Plugins

    catalog = Catalog(Plugins().sketches)
    is_sketch = is_path(name) or any(path.stem == name for path in catalog.paths())
    if not is_sketch and (Path(name).exists() or Path(name).suffix):
        print(_remaking(Path(name)))
        return

    from sketchbook.controls.osc import GLOBAL_ADDRESSES, addresses
    from sketchbook.engine import master
    from sketchbook.engine.plan import ShowRequest
    from sketchbook.engine.values import with_mixing
    from sketchbook.events import MASTER
    from sketchbook.export.recipe import as_typed
    from sketchbook.ports import LayerState
    from sketchbook.storage import presets
    from sketchbook.storage.compose import compose
    from sketchbook.storage.library import DiskLibrary

    library = DiskLibrary(catalog)
    show = compose(ShowRequest([name]), library)
    if library.home(name).suffix.lower() == ".toml":
        scenes = [
            (s.name, _duration(s.seconds), " + ".join(layer.name for layer in s.layers))
            for s in show.scenes
        ]
        _table("Scenes", scenes)
    layers = []
    for plan in {plan.name: plan for scene in show.all_scenes for plan in scene.layers}.values():
        code, home = library.load(plan.sketch), library.home(plan.sketch)
        knobs = code.params if code.is_effect else with_mixing(code.params)
        names = tuple(presets.available(home))
        layers.append(LayerState(plan.name, code.summary, knobs, {}, {}, code.actions, names))
        print(f"{plan.name}: {code.summary}\n{home}\n")
        rows = []
        for n, knob in knobs.items():
            meaning = f"{knob.accepts()}. {knob.help}" if knob.help else knob.accepts()
            rows.append((n, " ".join(as_typed(knob.default).splitlines()), meaning))
        _table("Parameters", rows)
        _table("Actions", [(n, key or "", text) for n, (key, text) in code.actions.items()])
        _table("Presets", [(", ".join(names),)] if names else [])
        wires = {n: w for n, w in code.inputs.items() if not (code.is_effect and n == "source")}
        _table("Inputs", [(n, wire.kind, wire.help) for n, wire in wires.items()])
        _table("Outputs", [(", ".join(("picture", *code.outputs)),)])
    layers.append(LayerState(MASTER, "", master.KNOBS, {}, {}, master.ACTIONS, ()))
    _table("OSC", [pair for layer in layers for pair in addresses(layer)] + GLOBAL_ADDRESSES)


def _duration(seconds: float) -> str:
    return f"{seconds:g} s" if seconds else "until cued"


def _remaking(path: Path) -> str:
    import json

    from sketchbook.export.recipe import command_line, for_shell
    from sketchbook.sinks.metadata import read_recipe

    if not path.exists():
        raise SketchbookError(f"There is no file {path}.")
    if path.suffix == ".take":
        return for_shell(["replay", str(path)])
    try:
        recipe = read_recipe(path) or ""
        timed = "--frames" in json.loads(recipe)["command"]
        return " ".join([command_line(recipe), *([] if timed else _length(path))])
    except (ValueError, KeyError, TypeError):
        raise SketchbookError(f"{path} does not say how it was made.") from None


def _length(path: Path) -> list[str]:
    """A live recording gets its recipe before its length is known, so the file is measured."""
    import av

    from sketchbook.sinks.metadata import FRAME_NAME
    from sketchbook.sinks.video import MUXERS

    if path.is_dir():
        last = max(frame.stem for frame in path.iterdir() if FRAME_NAME.fullmatch(frame.name))
        return ["--frames", str(int(last.rpartition("-")[2]) + 1)]
    if path.suffix.lower() not in MUXERS:
        return []
    with av.open(str(path.absolute())) as container:
        video = container.streams.video[0]
        ends = (p.pts + (p.duration or 0) for p in container.demux(video) if p.pts is not None)
        return ["--seconds", f"{float(max(ends) * (video.time_base or 1)):.4f}"]


def _table(title: str, rows: list) -> None:
    if rows:
        widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
        lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        print(title, *lines, "", sep="\n")
