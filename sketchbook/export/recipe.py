"""What a file says about how it was made."""

import json
import os
import re
import shlex
from typing import Any

from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.view import StageView
from sketchbook.events import MASTER, Value
from sketchbook.folders import without_home


def as_typed(value: Value) -> str:
    if isinstance(value, tuple):
        return ",".join(map(repr, value))
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def render_command(request: ShowRequest, plan: Plan, is_show: bool) -> list[str]:
    """Presets are spelt out, so the command still works after they change."""
    words = ["render", *request.sketches, *(f"--fx={effect}" for effect in request.effects)]
    options: dict[str, dict[str, Any]] = {
        "--set": request.values,
        "--map": request.maps,
        "--connect": request.connections,
    }
    if is_show:
        words += [f"--preset={preset}" for preset in request.presets]
    else:
        layers, show = plan.show.scenes[0].layers + plan.show.effects, plan.show

        def named(field: str, of_master: dict[str, Any]) -> dict[str, Any]:
            own = {
                f"{layer.name}.{n}": v for layer in layers for n, v in getattr(layer, field).items()
            }
            return own | {f"{MASTER}.{name}": value for name, value in of_master.items()}

        options = {
            "--set": named("values", show.master),
            "--map": named("maps", show.master_maps),
            "--connect": named("inputs", {}),
        }
    for option, pairs in options.items():
        for name, value in pairs.items():
            words += [option, f"{name}={as_typed(value)}"]
    words += ["--seed", str(plan.seed), "--fps", str(plan.fps)]
    if plan.bpm != 120:
        words += ["--bpm", repr(plan.bpm)]
    return words


def write(command: list[str], plan: Plan, view: StageView) -> str:
    *layers, master = view.layers
    played = {
        layer.name: {"sketch": outline.plan.sketch, "parameters": layer.values}
        for layer, outline in zip(layers, view.outline.layers, strict=True)
    }
    made = {
        "version": 1,
        "command": list(map(without_home, command)),
        "seed": plan.seed,
        "layers": played,
    }
    return json.dumps(made | {"master": master.changed()}, separators=(",", ":"))


def command_line(recipe: str) -> str:
    """Quoted, and with nothing that a terminal would act on, as the file may be anyone's."""
    words = [
        "".join(c if c.isprintable() else "?" for c in str(word))
        for word in json.loads(recipe)["command"]
    ]
    return for_shell(words)


def for_shell(words: list[str]) -> str:
    """On Windows it is for PowerShell, which doubles a quote of any kind to keep it."""
    if os.name != "nt":
        return shlex.join(["sketchbook", *words])
    plain = re.compile(r"[\w./:=\\-]+").fullmatch
    quoted = (w if plain(w) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", w) + "'" for w in words)
    return " ".join(["sketchbook", *quoted])
