"""The show's state, as the page reads it."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from sketchbook.desk.messages import DESK_KEYS, FADED, UNTIED
from sketchbook.events import MASTER
from sketchbook.export.recipe import as_typed
from sketchbook.folders import without_home
from sketchbook.live import keys
from sketchbook.params import Knob
from sketchbook.ports import LayerState, MadeFile, Remarks, ShowPort

_DECLARED = ("kind", "unit", "help", "default", "low", "high", "log", "names", "choices", "longest")
CURVE_POINTS = 220


def describe(show: ShowPort) -> dict[str, Any]:
    state, wall = show.state(), show.wall()
    return {
        **vars(state),
        "recording": _base_name(state.recording),
        "layers": [_layer(layer) for layer in state.layers if layer.name != MASTER],
        "master": [_layer(layer) for layer in state.layers if layer.name == MASTER],
        "problems": [
            {"subject": subject, "text": text} for subject, text in state.problems.items()
        ],
        "remarks": _remarks(state.remarks),
        "files": list(map(_file, state.files)),
        "meters": {name: round(level, 2) for name, level in show.meters().items()},
        "keys": keys.listing(state, DESK_KEYS),
        "wall": wall and wall._asdict(),
    }


def _layer(layer: LayerState) -> dict[str, object]:
    own = ("name", "summary", "presets", "on", "muted", "solo", "is_shown", "status")
    return {field: getattr(layer, field) for field in own} | {
        "params": [_param(layer, name, knob) for name, knob in layer.params.items()],
        "actions": [
            {"name": name, "key": key, "help": help} for name, (key, help) in layer.actions.items()
        ],
        "inputs": [{"name": name, **wire._asdict()} for name, wire in layer.inputs.items()],
    }


def _param(layer: LayerState, name: str, knob: Knob) -> dict[str, object]:
    declared = {field: getattr(knob, field) for field in _DECLARED if hasattr(knob, field)}
    value = layer.values.get(name, knob.default)
    is_changed = value != knob.default
    if knob.kind == "file":
        del declared["default"]
        value = _base_name(str(value or ""))
    if knob.kind not in UNTIED:
        first, *_, last = knob.extremes() * 2
        declared |= {"ties": True, "ends": [as_typed(first), as_typed(last)]}
    return {
        "declared": {**declared, "name": name, "learns": knob.kind in FADED},
        "value": value,
        "map": layer.maps.get(name, ""),
        "changed": is_changed,
        "idle": knob.is_idle(layer.values),
    }


def _remarks(remarks: Remarks) -> dict[str, object]:
    curve = None
    if remarks.curve and len(values := remarks.curve[0]) > 1:
        values = np.nan_to_num(values[:: len(values) // CURVE_POINTS + 1], posinf=0, neginf=0)
        shares = (values - values.min()) / (np.ptp(values) or 1)
        curve = shares.round(3).tolist(), remarks.curve[1]
    return vars(remarks) | {"curve": curve}


def _file(file: MadeFile) -> dict[str, object]:
    folder = without_home(f"{file.path.parent}/")
    return {
        "name": file.path.name, "folder": folder, "status": file.status, "share": file.share,
        "is_ready": file.is_ready,
    }  # fmt: skip


def _base_name(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at either kind of slash
