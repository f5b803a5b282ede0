"""A running show as bytes, and the same show again from them, in this process or another.

A snapshot is a pickle, so it is only ever a private cache: never part of a take, or anyone else's.
Code is not in it, but is loaded again from the library.
"""

import pickle
import pickletools
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sketchbook.engine import pickling, state
from sketchbook.engine.instance import InstanceKey, SketchInstance
from sketchbook.engine.layer import Layer, Pen
from sketchbook.engine.library import Library
from sketchbook.engine.pickling import Pickled
from sketchbook.engine.plan import Plan
from sketchbook.engine.stage import Stage
from sketchbook.engine.values import Values
from sketchbook.errors import SketchbookError
from sketchbook.events import Value

LARGEST_PART = 256 << 20
"""An attribute over this size is left out, like one that cannot be copied."""
_LENGTH_BYTES = 8
Address = tuple[int, str, str, str]
"""Of one part of a layer's state: which instance, module and class, and its name there. Without a
module, it is an attribute of the sketch."""


class Surroundings(NamedTuple):
    """What a stage is given, and a snapshot leaves out."""

    library: Library
    pen: Pen | None
    report: Callable[[str], None] | None


class _InstanceRecord(NamedTuple):
    key: InstanceKey
    values: dict[str, Value]
    reads: dict[str, Value]
    writes: dict[str, Value]
    starts: dict[str, int]
    may_be_infinite: set[str]
    modules: list[str]
    randomness: Any
    missing: list[Address]


class _Contents(NamedTuple):
    plan: Plan
    size: tuple[int, int]
    layers: list[list[_InstanceRecord]]
    """Each layer's playing instance, and then its previous one."""
    texts: list[bytes]
    """The stage, and then the sketch state of each layer."""
    buffers: list[list[tuple[int, int]]]
    """For each text, the sizes of its buffers and their places in a cache line."""


class Snapshot:
    """Holds the stage's own arrays, so it must be written before the stage moves on."""

    def __init__(self, stage: Stage) -> None:
        around = Surroundings(stage.builder.library, stage.pen, stage.report)
        groups = [_instances(layer) for layer in stage.all_layers]
        parts = [pickling.dump(stage, _outside_the_stage(around, groups), around.library)]
        records = []
        for layer, group in zip(stage.all_layers, groups, strict=True):
            pickled, missing = _sketch_state(layer, group, around.library)
            parts.append(pickled)
            records.append([_record(each, n, missing) for n, each in enumerate(group)])
        self._is_whole = not any(group[0].missing for group in records) and not any(
            layer.canvas.workspace.delays for layer in stage.all_layers
        )
        self._sketch_texts = [part.text for part in parts[1:]]
        self._buffers = [buffer for part in parts for buffer in part.buffers]
        layouts = [[(b.size, b.ctypes.data % pickling.LINE) for b in p.buffers] for p in parts]
        texts = [part.text for part in parts]
        self._head = pickle.dumps(_Contents(stage.plan, stage.size, records, texts, layouts))
        self.size = _LENGTH_BYTES + len(self._head) + sum(buffer.size for buffer in self._buffers)

    @property
    def is_exact(self) -> bool:
        """Whether the restored show is sure to go on just as this one does."""
        return self._is_whole and not any(map(_has_a_set, self._sketch_texts))

    def chunks(self) -> list[Any]:
        return [len(self._head).to_bytes(_LENGTH_BYTES), self._head, *self._buffers]

    def write(self, target: Any) -> None:
        """Into any writable memory that is large enough."""
        room, start = np.frombuffer(target, np.uint8), 0
        for chunk in self.chunks():
            room[start : start + len(chunk)] = np.frombuffer(chunk, np.uint8)
            start += len(chunk)

    def to_bytes(self) -> bytes:
        return b"".join(self.chunks())


def restore(
    saved: Any, around: Surroundings, live: Stage | None = None, ending: Collection[str] = ()
) -> Stage:
    """What could not be copied comes from `setup` again, or stays as it is in a `live` stage.

    That stage must have the same instances as the snapshot, and is used up. Sketches that are
    `ending` will not be played on, so they are not set up.
    """
    contents, parts = _read(saved)
    if live:
        groups = [_instances(layer) for layer in live.all_layers]
    else:
        groups = [[_loaded(record, contents, around) for record in g] for g in contents.layers]
    stage = pickling.load(parts[0], _outside_the_stage(around, groups), around.library)
    for layer, group, records, part in zip(
        stage.all_layers, groups, contents.layers, parts[1:], strict=True
    ):
        if records[0].missing and not live and layer.plan.sketch not in ending:
            _set_up_again(layer, records[0], stage)
        try:
            found = pickling.load(part, _outside_the_sketch(layer, group), around.library)
        except Exception:  # Unpickling runs the sketch's own code, and libraries'.
            layer.previous = None
            _set_up_again(layer, records[0], stage)
        else:
            _put_back(found, group, records)
            if records[-1].missing and not live:
                layer.previous = None
        layer.attach()
    return stage


def _has_a_set(text: bytes) -> bool:
    """Its order may change on the way. A small array's numbers can spell the same two bytes."""
    return pickle.EMPTY_SET + pickle.MEMOIZE in text and any(
        code.name == "EMPTY_SET" for code, _, _ in pickletools.genops(text)
    )


def _instances(layer: Layer) -> list[SketchInstance]:
    return [layer.instance, layer.previous] if layer.previous else [layer.instance]


def _record(instance: SketchInstance, number: int, missing: list[Address]) -> _InstanceRecord:
    importer = instance.code.importer
    return _InstanceRecord(
        instance.key,
        instance.values.current,
        instance.reads,
        instance.writes,
        instance.starts,
        instance.may_be_infinite,
        list(importer.modules),
        importer.randomness.state,
        [address for address in missing if address[0] == number],
    )


def _loaded(record: _InstanceRecord, contents: _Contents, around: Surroundings) -> SketchInstance:
    instance = SketchInstance(record.key, around.library, contents.plan)
    for name in record.modules:  # It may have imported some as it ran.
        with instance.blaming():
            instance.code.importer.beside(name)
    return instance


def _set_up_again(layer: Layer, record: _InstanceRecord, stage: Stage) -> None:
    instance = layer.instance
    try:
        instance.set_up(Values(instance.knobs, record.values | record.reads), stage.size)
    except SketchbookError as error:
        layer.stopped = layer.interrupted = True
        stage.tell(error, layer.plan.sketch)


def _put_back(
    found: dict[Address, Any], group: list[SketchInstance], records: list[_InstanceRecord]
) -> None:
    for number, (instance, record) in enumerate(zip(group, records, strict=True)):
        instance.reads, instance.writes = record.reads, record.writes
        instance.starts, instance.may_be_infinite = record.starts, record.may_be_infinite
        instance.code.importer.randomness.state = record.randomness
        for name in state.attributes(instance.sketch):
            if (number, "", "", name) not in record.missing:
                del vars(instance.sketch)[name]
    for (number, module, cls, name), value in found.items():
        if not module:
            vars(group[number].sketch)[name] = value
        elif cls:
            setattr(vars(group[number].code.importer.modules[module])[cls], name, value)
        else:
            vars(group[number].code.importer.modules[module])[name] = value


def _sketch_state(
    layer: Layer, group: list[SketchInstance], library: Library
) -> tuple[Pickled, list[Address]]:
    """All that can be copied, as one pickle so that shared objects stay shared, and what cannot."""
    named = _outside_the_sketch(layer, group)
    parts = {(n, *where): v for n, each in enumerate(group) for where, v in _variables(each)}

    def copied(value: Any) -> Pickled | None:
        with suppress(Exception):  # Each library refuses in its own way.
            return pickling.dump(value, named, library)
        return None

    if (whole := copied(parts)) and whole.size <= LARGEST_PART:
        return whole, []
    alone = ((address, copied(value)) for address, value in parts.items())
    missing = [address for address, part in alone if not part or part.size > LARGEST_PART]
    rest = copied({address: value for address, value in parts.items() if address not in missing})
    return (rest, missing) if rest else (pickling.dump({}, named, library), list(parts))


def _variables(instance: SketchInstance) -> Iterator[tuple[tuple[str, str, str], Any]]:
    """Its attributes, and the data in its modules and their classes."""
    for name, value in state.attributes(instance.sketch).items():
        yield ("", "", name), value
    for where, value in _definitions(instance):
        is_code = callable(value) or hasattr(type(value), "__get__") or type(value) is ModuleType
        if not is_code:
            yield where, value


def _definitions(instance: SketchInstance) -> Iterator[tuple[tuple[str, str, str], Any]]:
    for stem, module in list(instance.code.importer.modules.items()):
        for name, value in list(vars(module).items()):
            if name.startswith("__"):
                continue
            yield (stem, "", name), value
            if type(value) is type and value.__module__ == module.__name__:
                own = list(vars(value).items())
                yield from (((stem, name, n), v) for n, v in own if not n.startswith("__"))


def _outside_the_stage(
    around: Surroundings, groups: list[list[SketchInstance]]
) -> dict[Hashable, Any]:
    named: dict[Hashable, Any] = dict(around._asdict().items())
    for place, group in enumerate(groups):
        for number, instance in enumerate(group):
            named[place, number] = instance
            named |= {(place, number, name): knob for name, knob in instance.knobs.items()}
    return named


def _outside_the_sketch(layer: Layer, group: list[SketchInstance]) -> dict[Hashable, Any]:
    """What a sketch's state may refer to, and loading its code or the stage makes anyway."""
    named: dict[Hashable, Any] = {"rng": layer.rng, "canvas": layer.canvas}
    for number, instance in enumerate(group):
        importer = instance.code.importer
        randomness = importer.randomness
        things = {
            "instance": instance,
            "sketch": instance.sketch,
            "python": randomness.python,
            "numpy": randomness.numpy,
            "randomness": randomness,
        }
        named |= {(number, name): thing for name, thing in things.items()}
        modules = importer.modules | randomness.modules
        named |= {(number, "module", name): module for name, module in modules.items()}
        named |= {
            (number, *where): value
            for where, value in _definitions(instance)
            if _is_written_in_a_sketch(value)
        }
    return named


def _is_written_in_a_sketch(value: Any) -> bool:
    """A class, a function or a kernel with the name that its definition gave it."""
    function = getattr(value, "py_func", None) if callable(value) else None
    plain = isinstance(value, type) or "<" not in getattr(value, "__qualname__", "<")
    return bool(function) or (callable(value) and plain and state.is_users(value))


def _read(saved: Any) -> tuple[_Contents, list[Pickled]]:
    content = np.frombuffer(saved, np.uint8)
    start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES].tobytes())
    contents, parts = pickle.loads(content[_LENGTH_BYTES:start].data), []
    for text, layout in zip(contents.texts, contents.buffers, strict=True):
        parts.append(part := Pickled(text, []))
        for size, offset in layout:
            part.buffers.append(pickling.placed_like(content[start : start + size], offset))
            start += size
    return contents, parts
