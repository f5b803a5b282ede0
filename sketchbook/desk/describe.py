"""The show's state, as the page reads it."""

import json
from pathlib import PureWindowsPath

from sketchbook.desk.messages import FADED
from sketchbook.events import MASTER
from sketchbook.params import Knob
from sketchbook.ports import LayerState, ShowState

_DECLARED = ("kind", "unit", "help", "default", "low", "high", "log", "names", "choices", "longest")


def describe(state: ShowState) -> str:
    shown = {
        **vars(state),
        "recording": _base_name(state.recording),
        "layers": [_layer(layer) for layer in state.layers if layer.name != MASTER],
        "master": [_layer(layer) for layer in state.layers if layer.name == MASTER],
    }
    return json.dumps({"state": shown}, default=float)  # numpy's scalars


def _layer(layer: LayerState) -> dict[str, object]:
    return {
        "name": layer.name,
        "summary": layer.summary,
        "params": [_param(layer, name, knob) for name, knob in layer.params.items()],
        "actions": [
            {"name": name, "key": key, "help": help} for name, (key, help) in layer.actions.items()
        ],
        "presets": layer.presets,
    }


def _param(layer: LayerState, name: str, knob: Knob) -> dict[str, object]:
    declared = {field: getattr(knob, field) for field in _DECLARED if hasattr(knob, field)}
    value = layer.values.get(name, knob.default)
    if knob.kind == "file":
        del declared["default"]
        value = _base_name(str(value or ""))
    return {
        "declared": {**declared, "name": name, "learns": knob.kind in FADED},
        "value": value,
        "map": layer.maps.get(name, ""),
    }


def _base_name(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at either kind of slash
