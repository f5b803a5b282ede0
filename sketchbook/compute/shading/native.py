"""Turns a traced shader into machine code for this CPU, which is kept on disk under its text's digest."""

import ctypes
import logging
import struct
import weakref
from functools import cache
from typing import Any

import numpy as np
import xxhash
from llvmlite import binding as llvm

from sketchbook.compute import cache as kept
from sketchbook.compute import numba_private
from sketchbook.compute.lanes import WIDTH
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.llvm_memory import HEADER, module_text
from sketchbook.compute.shading.program import Traced

log = logging.getLogger("sketchbook.compute.jit")
REGISTERS, SEARCHING_LANES = 4, max(WIDTH, 8)
_loaded = weakref.WeakValueDictionary[str, "NativeCode"]()


class NativeCode:
    """`run(tickets, given)` takes two addresses, and lets go of the GIL."""

    def __init__(self, machine_code: bytes, parameters: list[str]) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        self._engine.finalize_object()
        kind = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)
        self.run = kind(self._engine.get_function_address("run"))
        codes = ("d" if type in ir.FLOATS else "q" for type in parameters)
        self._layout = struct.Struct("q" * HEADER + "".join(codes))
        self._arrays = [place for place, type in enumerate(parameters) if type == "array"]

    def given(self, header: tuple[int, ...], values: list[Any]) -> bytes:
        words = list(values)
        for place in self._arrays:
            words[place] = values[place].ctypes.data
        return self._layout.pack(*header, *(int(w) if type(w) is np.bool_ else w for w in words))


def native_code(traced: Traced) -> NativeCode:
    if "cpu" not in traced.compiled:
        text, parameters = text_of(traced), traced.builder.parameters
        subject = text, parameters, numba_private.processor()
        digest = xxhash.xxh3_128_hexdigest(repr(subject).encode())
        if (code := _loaded.get(digest)) is None:
            path = kept.folder() / f"shader-{digest}.o"
            if (machine_code := kept.read_checked(path)) is None:
                log.info("compiling")
                machine_code = _machine().emit_object(optimised(text, _machine()))
                kept.write_checked(path, machine_code)
            _loaded[digest] = code = NativeCode(machine_code, parameters)
        traced.compiled["cpu"] = code
    return traced.compiled["cpu"]


def text_of(traced: Traced, is_x86: bool | None = None) -> str:
    """A group is several registers wide, so that the chip has other work while it waits for a result."""
    is_x86 = numba_private.processor()[0].startswith("x86") if is_x86 is None else is_x86
    # In a search, though, each pixel pays for all that the others find.
    searches = any(getattr(item, "op", "") == "least" for item in ir.walk(traced.builder.body))
    return module_text(traced.builder, SEARCHING_LANES if searches else REGISTERS * WIDTH, is_x86)


def optimised(text: str, machine: Any) -> Any:
    """The tracer has done most of what an optimiser would, and the rest is not worth the wait."""
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_new_gvn_pass()
    passes.add_aggressive_dce_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module


def _new_machine() -> Any:
    triple, chip, features = numba_private.processor()
    placing = "static" if triple.startswith("x86") else "default"
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(chip, features, 2, placing, "jitdefault", jit=True)


_machine = cache(_new_machine)
