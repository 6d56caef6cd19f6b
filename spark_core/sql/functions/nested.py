"""Functions of arrays, maps and structs, and generators of rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..checks import listed
from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    given,
    lambdas,
    literals,
    operand,
    or_literal,
    seeded,
)


def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Folds an array from the left."""
    return call("aggregate", col, initialValue, *lambdas(merge, finish))


def array_sort(col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None) -> Column:
    return call("array_sort", col, *lambdas(comparator))


def cardinality(col: ColumnOrName) -> Column:
    return call("cardinality", col)


def concat(*cols: ColumnOrName) -> Column:
    return call("concat", *cols)


def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """Positions start at 1, and negative ones count from the end. A string is a key."""
    return call("element_at", col, lit(extraction))


def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    return call("exists", col, *lambdas(f))


def filter(col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]) -> Column:
    return call("filter", col, *lambdas(f))


def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    return call("forall", col, *lambdas(f))


def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    return call("map_filter", col, *lambdas(f))


def map_zip_with(col1: ColumnOrName, col2: ColumnOrName, f: Callable[[Column, Column, Column], Column]) -> Column:
    return call("map_zip_with", col1, col2, *lambdas(f))


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    return call("reduce", col, initialValue, *lambdas(merge, finish))


def reverse(col: ColumnOrName) -> Column:
    return call("reverse", col)


def size(col: ColumnOrName) -> Column:
    return call("size", col)


def transform(col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]) -> Column:
    return call("transform", col, *lambdas(f))


def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    return call("transform_keys", col, *lambdas(f))


def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    return call("transform_values", col, *lambdas(f))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    return call("try_element_at", col, extraction)


def zip_with(left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    return call("zip_with", left, right, *lambdas(f))


def array(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    return call("array", *listed(cols))


def array_append(col: ColumnOrName, value: Any) -> Column:
    return call("array_append", col, lit(value))


def array_compact(col: ColumnOrName) -> Column:
    return call("array_compact", col)


def array_contains(col: ColumnOrName, value: Any) -> Column:
    return call("array_contains", col, lit(value))


def array_distinct(col: ColumnOrName) -> Column:
    return call("array_distinct", col)


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("array_except", col1, col2)


def array_insert(arr: ColumnOrName, pos: ColumnOrName | int, value: Any) -> Column:
    return call("array_insert", arr, operand(pos), lit(value))


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("array_intersect", col1, col2)


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    return call("array_join", col, lit(delimiter), *literals(null_replacement))


def array_max(col: ColumnOrName) -> Column:
    return call("array_max", col)


def array_min(col: ColumnOrName) -> Column:
    return call("array_min", col)


def array_position(col: ColumnOrName, value: Any) -> Column:
    return call("array_position", col, lit(value))


def array_prepend(col: ColumnOrName, value: Any) -> Column:
    return call("array_prepend", col, lit(value))


def array_remove(col: ColumnOrName, element: Any) -> Column:
    return call("array_remove", col, lit(element))


def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    return call("array_repeat", col, operand(count))


def array_size(col: ColumnOrName) -> Column:
    return call("array_size", col)


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("array_union", col1, col2)


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    return call("arrays_overlap", a1, a2)


def arrays_zip(*cols: ColumnOrName) -> Column:
    return call("arrays_zip", *cols)


def flatten(col: ColumnOrName) -> Column:
    return call("flatten", col)


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """Positions start at 0, and one outside the array gives null."""
    return call("get", col, operand(index))


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    return call("sequence", start, stop, *given(step))


def shuffle(col: ColumnOrName, seed: Column | int | None = None) -> Column:
    return call("shuffle", col, seeded(seed))


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """Positions start at 1."""
    return call("slice", x, operand(start), operand(length))


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    return call("sort_array", col, lit(asc))


def named_struct(*cols: ColumnOrName) -> Column:
    return call("named_struct", *cols)


def struct(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    return call("struct", *listed(cols))


def create_map(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    return call("map", *listed(cols))


def map_concat(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    return call("map_concat", *listed(cols))


def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    return call("map_contains_key", col, lit(value))


def map_entries(col: ColumnOrName) -> Column:
    return call("map_entries", col)


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("map_from_arrays", col1, col2)


def map_from_entries(col: ColumnOrName) -> Column:
    return call("map_from_entries", col)


def map_keys(col: ColumnOrName) -> Column:
    return call("map_keys", col)


def map_values(col: ColumnOrName) -> Column:
    return call("map_values", col)


def str_to_map(
    text: ColumnOrName, pairDelim: ColumnOrName | None = None, keyValueDelim: ColumnOrName | None = None
) -> Column:
    return call("str_to_map", text, or_literal(pairDelim, ","), or_literal(keyValueDelim, ":"))


def explode(col: ColumnOrName) -> Column:
    return call("explode", col)


def explode_outer(col: ColumnOrName) -> Column:
    """As `explode`, with a row of nulls for an empty or null collection."""
    return call("explode_outer", col)


def inline(col: ColumnOrName) -> Column:
    """A row for each struct of an array, with a column for each field."""
    return call("inline", col)


def inline_outer(col: ColumnOrName) -> Column:
    return call("inline_outer", col)


def posexplode(col: ColumnOrName) -> Column:
    return call("posexplode", col)


def posexplode_outer(col: ColumnOrName) -> Column:
    return call("posexplode_outer", col)


def stack(*cols: ColumnOrName) -> Column:
    """Deals the values after the first to as many rows as the first says."""
    return call("stack", *cols)
