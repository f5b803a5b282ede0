"""What an engine process does to its interpreter."""

import subprocess
import sys

TWO_SETUPS_AT_ONCE = """
import ast, gc, time
from concurrent.futures import ThreadPoolExecutor
from sketchbook.runner.serve import parse_in_turn

parse_in_turn()
gc.callbacks.append(lambda *_: time.sleep(0))  # Java's and numba's finalisers let go of the GIL too.

def count(depth):
    text = "[" + ("[" * depth + "1" + "]" * depth + ",") * 300 + "]"
    return count(depth - 1) if depth % 2 else len(ast.parse(text).body[0].value.elts)

print(sum(ThreadPoolExecutor(3).map(count, [2, 5, 6] * 30)))
"""


def test_threads_may_parse_at_once():
    assert int(subprocess.check_output([sys.executable, "-c", TWO_SETUPS_AT_ONCE])) == 90 * 300
