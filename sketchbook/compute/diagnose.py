"""Cuts a numba compile error, often a hundred lines long, down to the user's line and a cause."""

import os
import re

from sketchbook.compute.translate import ShaderError

_CAUSES = (
    (r"Cause: (.*)", "{}"),
    (
        r"NRT required|Only accept returning of array",
        "a shader cannot make an array or text; use numbers and tuples",
    ),
    (r"Can't unify return type", "every return must give the same number of values"),
    (r"Cannot unify .* for '(\w+)", "{} holds a number in one place and something else in another"),
    (r"Unknown attribute '(\w+)' of type (\w+)", "no attribute {!r} on this {}"),
    (r"((?:too many|missing a required) [^\n]*argument[^\n\"]*)", "wrong arguments: {}"),
    (
        r"function Function\(<(?:built-in \w+|function|class) '?([\w.]+)",
        "{} cannot take these values",
    ),
    (r"Untyped global name '_\d+_(\w+)'", "a shader cannot use {}; pass it numbers or arrays"),
    (r"Invalid use of (?:float|int|Literal|array|UniTuple|Tuple)", "this is not a function"),
    (r"wrong tuple length for .*expected (\d+), got (\d+)", "{} names for {} values"),
    (r"failed to unpack", "one number cannot be unpacked into several names"),
    (r"(?:Failed in [^\n]*\n)*([^\n]+)", "{}"),
)


def shader_error(error: Exception, user_files: frozenset[str], fallback: str) -> ShaderError:
    """`fallback` is the place to name when numba names none of the user's."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    names = {os.path.basename(path): path for path in user_files}
    places = re.findall(r'File "([^"]+)", line (\d+)', text)
    theirs = (
        f"{names[n]}:{line}" for path, line in places if (n := os.path.basename(path)) in names
    )
    found = (
        wording.format(*(part.replace("__", ".") for part in match.groups()))
        for pattern, wording in _CAUSES
        if (match := re.search(pattern, text))
    )
    return ShaderError(f"{next(theirs, fallback)}: {next(found, type(error).__name__)}")
