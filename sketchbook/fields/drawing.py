"""What a performer drew in a pool or a fluid, kept so that it can be drawn again in another."""

from typing import Any

import numpy as np

from sketchbook.fields.obstacles import Walled

MOST_AT_ONCE = 200
"""A long drawing comes back over a few ticks, and does not stall one."""


class Drawing:
    """A list of calls such as `wall`. Make it in `setup`, and `apply` it in every `step`.

    When `setup` runs again, it is carried over as long as `subject` is the same.
    """

    def __init__(self, subject: object = None) -> None:
        self.subject = subject
        self._calls: list[tuple[str, tuple[Any, ...]]] = []
        self._field: Walled | None = None
        self._done = 0

    def add(self, method: str, *args: Any) -> None:
        """Note a call of one of the field's methods, for the next `apply`."""
        call = method, tuple(tuple(a.tolist()) if isinstance(a, np.ndarray) else a for a in args)
        if method == "source" or self._calls[-1:] != [call]:  # A pointer at rest adds nothing.
            self._calls.append(call)

    def apply(self, field: Walled) -> None:
        """Make the calls that this field has not had yet."""
        if field is not self._field:
            self._field, self._done = field, 0
        for method, args in self._calls[self._done : self._done + MOST_AT_ONCE]:
            self._done += 1
            getattr(field, method)(*args)
