"""Python's built-in types and functions, and libraries, in terms of expressions. `table.LIBRARIES` loads the rest."""

from . import comparisons, encodings, formatting, iteration, lists, mappings, numbers, reductions, sets, text

__all__ = [
    "comparisons",
    "encodings",
    "formatting",
    "iteration",
    "lists",
    "mappings",
    "numbers",
    "reductions",
    "sets",
    "text",
]
