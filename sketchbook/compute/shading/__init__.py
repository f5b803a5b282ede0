"""The shader compiler. It runs a function on stand-ins for its arguments, and notes each operation.

Helpers, tuples and vectors vanish on the way, branches become masks, and the numbers that a user wrote
become arguments. What is left is a short list of scalar operations, for `llvm` or `python` to write out.
"""
