"""What every device does: hold arrays, and run a kernel under one of five schedules."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from sketchbook.compute.diagnose import shader_error
from sketchbook.compute.gl.dual import DUAL
from sketchbook.compute.lattice import Lattice, Pushes
from sketchbook.compute.maths import Array
from sketchbook.compute.translate import Target, Translation, translate
from sketchbook.errors import SketchbookError

Kernel = Callable[..., Any]
Box = tuple[int, int, int, int]
"""Top, bottom, left and right; the second of each pair is left out."""


class Scatter(NamedTuple):
    """Items that each add whole numbers into some cells of a grid of totals."""

    describe: Kernel
    """`describe(i, *args)` gives the first and last row that an item may touch, and its record of
    four 32-bit whole numbers. This part runs on vector instructions, so do what you can in it."""
    item: Kernel
    """`item(record, totals, window, *item_args)` calls `accumulate` at `place(window, row, col)`."""
    items: int
    args: tuple[Any, ...]
    shape: tuple[int, int]
    dtype: Any
    item_args: tuple[Any, ...] = ()


class Step(NamedTuple):
    """A part of each cell's work, whose result the next part is given. All parts run in lanes.

    The CPU does one part for a short run of cells, and then the next. In one long loop, the
    processor would spend most of its time waiting for each result that the next line needs.
    """

    cell: Kernel
    """`cell(y, x, *args)`, or `cell(y, x, result, *args)` after another, gives numbers or tuples."""
    args: tuple[Any, ...]
    after: "Step | None" = None

    def unrolled(self) -> tuple[tuple[Kernel, ...], tuple[Any, ...]]:
        """The cells from the first on, and their arguments as `as_one` takes them."""
        cells, args = self.after.unrolled() if self.after else ((), ())
        return (*cells, self.cell), (args, self.args)


def as_one(*cells: Kernel) -> Kernel:
    """`Step`s as one function of `(y, x, args)`."""
    *earlier, cell = cells
    before = as_one(*earlier) if earlier else cell

    def first(y: int, x: int, args: Any) -> Any:
        return cell(y, x, *args[1])

    def later(y: int, x: int, args: Any) -> Any:
        return cell(y, x, before(y, x, args[0]), *args[1])

    return later if earlier else first


class Precise(float):
    """An argument that stays in double precision, as a time must. Other floats become single."""


def narrowed(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([_narrowed(arg) if isinstance(arg, _CHANGED) else arg for arg in args])


_CHANGED = float, tuple, *DUAL


def _narrowed(arg: Any) -> Any:
    if isinstance(arg, tuple):
        return narrowed(arg)
    if isinstance(arg, DUAL):
        return arg.in_memory()
    return float(arg) if isinstance(arg, Precise) else np.float32(arg)


def in_lanes(kernel: Kernel) -> Kernel:
    """Has the CPU run a kernel, and those that wrap it, on several neighbouring cells at once.

    It pays for a kernel with look-ups. Such a kernel chooses with `where` and never with `if`, only
    the last index of an array may vary, and it writes only at its own index.
    """
    vars(kernel)["in_lanes"] = True
    return kernel


def often_alike(function: Kernel) -> Kernel:
    """Its first argument is 32 bits that neighbouring pixels mostly share, such as a large cell's.

    Where a whole group does, a shader works out only once all that depends on nothing else.
    """
    vars(function)["often_alike"] = FunctionType(function.__code__, function.__globals__)
    return function


def in_lockstep(kernel: Kernel) -> Kernel:
    """Sends a kernel, and those that wrap it, through the shader compiler in `shading`.

    It may then call users' shaders and use vectors. It writes only at its own index, never in an `if`.
    """
    vars(kernel)["in_lockstep"] = True
    return kernel


def wants_lockstep(kernel: Kernel) -> bool:
    return vars(kernel).get("in_lockstep", False)


def wants_lanes(kernel: Kernel) -> bool:
    return vars(kernel).get("in_lanes", False)


def wrapping(factory: Callable[..., Kernel]) -> Callable[..., Kernel]:
    """For a function that builds a kernel around another: each is built once.

    The result is kept on the wrapped function, so it goes when an edited sketch's code does.
    """

    def build(inner: Any, *options: Any) -> Kernel:
        if not isinstance(inner, FunctionType):
            raise SketchbookError(f"A shader is a plain function, not {type(inner).__name__}.")
        built = vars(inner).setdefault("_wrappers", {})
        if (factory, options) not in built:
            built[factory, options] = wrapper = factory(inner, *options)
            vars(wrapper)["origin"] = vars(inner).get("origin", inner.__code__)
            vars(wrapper).setdefault("in_lanes", wants_lanes(inner))
            vars(wrapper).setdefault("in_lockstep", wants_lockstep(inner))
        return built[factory, options]

    return build


class Device(ABC):
    name: str
    target: Target

    @abstractmethod
    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array: ...

    @abstractmethod
    def upload(self, array: np.ndarray) -> Array: ...

    @abstractmethod
    def grid(self, cell: Kernel, box: Box, args: tuple[Any, ...], cost: int = 1) -> None: ...

    @abstractmethod
    def each(self, item: Kernel, count: int, args: tuple[Any, ...]) -> None: ...

    @abstractmethod
    def shade(self, traced: Any, values: list[Any], box: Box) -> int:
        """Run a `Traced` over a box, or over the items of its one row. Gives a failure's code, or 0."""

    @abstractmethod
    def in_steps(self, cells: tuple[Kernel, ...], box: Box, args: tuple[Any, ...]) -> None: ...

    @abstractmethod
    def scatter(self, job: Scatter, finish: Kernel, box: Box, args: tuple[Any, ...]) -> None: ...

    @abstractmethod
    def stencil(
        self,
        inner: Kernel,
        outer: Kernel | None,
        on: Lattice,
        steps: int,
        pushes: Pushes,
        args: tuple[Any, ...],
    ) -> None: ...

    @abstractmethod
    def entry_point(self, made: Translation) -> Any: ...

    def program(self, schedule: Callable[..., Kernel], *kernels: Any) -> "Program":
        # Kept on the kernel, so that it goes when an edited sketch's functions do.
        programs = vars(kernels[0]).setdefault("_programs", {})
        key = (schedule, self.target, *kernels[1:])
        if key not in programs:
            made = translate(schedule(*kernels), self.target)
            programs[key] = Program(self.entry_point(made), made.user_files, kernels[0])
        return programs[key]


class Program:
    def __init__(self, entry: Any, user_files: frozenset[str], kernel: Any) -> None:
        self.entry, self._user_files = entry, user_files
        self._code = getattr(kernel, "origin", kernel.__code__)

    def explain(self, error: Exception) -> Exception:
        """A compile error in a user's function, in their terms. Anything else, as it is."""
        if not self._user_files or not type(error).__module__.startswith("numba"):
            return error
        place = f"{self._code.co_filename}:{self._code.co_firstlineno}"
        return shader_error(error, self._user_files, place)
