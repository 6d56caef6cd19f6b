"""Looking values up in captured dicts, sets and lists, through a hash table that is built while compiling."""

from collections.abc import Collection
from typing import Any

from spark_core._kernels.table import KeyTable
from spark_core.columnar import Kind, Shape, pack, shape_of, widen
from spark_core.expressions import functions as f
from spark_core.expressions.builders import either, integer
from spark_core.expressions.tree import FALSE, FLOAT, OBJECT, TRUE, Expression, Struct

from ..calls import family
from ..columns import lift
from ..declined import Declined
from ..run import Run
from ..values import SCALAR_TYPES, TYPES, Known, NoneType, Record, Symbol, as_record, describe, scalar, type_of
from .comparisons import same
from .numbers import FLOAT_ZERO, NUMBERS

MAX_COMPARED = 3  # up to here, comparing with each key beats hashing
_ABSENT: Any = object()


def _probe(run: Run, key: Symbol) -> Expression:
    """A key whose bits are equal where Python's `==` holds."""
    key = as_record(run.narrow(key))
    if isinstance(key, Record) and family(key.python_type) is tuple:
        return Struct(tuple(_probe(run, part) for part in key.parts))
    if type_of(key) not in SCALAR_TYPES:
        raise Declined(f"looking up {describe(key)} has no kernel")
    value = scalar(key)
    return f.FLOAT_ADD(value, FLOAT_ZERO) if value.shape is FLOAT else value


def _as_shape(key: Any, shape: Shape) -> Any:
    """The value of this shape that equals a key, if there is one."""
    kind = family(type(key))
    if kind not in SCALAR_TYPES and kind not in (NoneType, tuple, list, dict, set, frozenset):
        raise Declined(f"it looks values up among keys that include {describe(Known(key))}")
    if shape.kind == Kind.STRUCT:
        if kind is not tuple or len(key) != len(shape.children):
            return _ABSENT
        fields = tuple(map(_as_shape, key, shape.children))
        return _ABSENT if any(field is _ABSENT for field in fields) else fields
    wanted = TYPES[shape]
    if wanted in NUMBERS and kind in NUMBERS:
        try:
            converted = wanted(key) + 0.0 if wanted is float else wanted(key)
        except (OverflowError, ValueError):
            return _ABSENT
        return converted if converted == key and shape_of([converted]) is shape else _ABSENT
    return key if kind is wanted and shape_of([key]) is shape else _ABSENT


def _has_floats(shape: Shape) -> bool:
    return shape is FLOAT or any(map(_has_floats, shape.children))


def find(run: Run, keys: Collection[Any], key: Symbol) -> tuple[Expression, Expression, list[int] | None]:
    """Whether a key is there, its id, and the position among `keys` of each id unless those are the same."""
    probe = _probe(run, key)
    shape = probe.shape
    if not shape.width:
        raise Declined("looking up an empty tuple has no kernel")
    if (id(keys), shape) not in run.cache:
        table, batch, positions = KeyTable(shape, len(keys)), pack(list(keys)), None
        if batch.shape is not shape or _has_floats(shape):
            converted = [_as_shape(candidate, shape) for candidate in keys]
            positions = [at for at, candidate in enumerate(converted) if candidate is not _ABSENT]
            batch = widen(pack([converted[at] for at in positions]), shape)
        table.ids(batch, True)
        run.cache[id(keys), shape] = table, positions, keys
    table, positions, _ = run.cache[id(keys), shape]
    if not len(table):
        return FALSE, integer(0), positions
    number = run.compute(f.TABLE_FIND, probe, constants=(table,))
    return f.LESS(number, integer(len(table))), number, positions


def is_among(run: Run, keys: Collection[Any], key: Symbol) -> Expression:
    if isinstance(key, Known) and key.python_type in (*SCALAR_TYPES, NoneType):
        return TRUE if key.value in keys else FALSE
    is_hashed = type_of(key) in SCALAR_TYPES or family(type_of(key)) is tuple
    if is_hashed and (len(keys) > MAX_COMPARED or type_of(key) not in SCALAR_TYPES):
        return find(run, keys, key)[0]
    if not is_hashed and (not isinstance(keys, list | tuple) or len(keys) > 100):
        raise Declined(f"looking up {describe(key)} has no kernel")
    found: Expression = FALSE
    for candidate in keys:
        found = either(same(run, Known(candidate), key), found)
    return found


def value_at(run: Run, mapping: dict[Any, Any], number: Expression, positions: list[int] | None) -> Symbol:
    """The value for an id that `find` gave."""
    key = id(mapping), id(positions)
    if key not in run.cache:
        values = list(mapping.values())
        run.cache[key] = pack(values if positions is None else [values[at] for at in positions])
    values = run.cache[key]
    if values.shape is OBJECT and any(callable(value) for value in mapping.values()):
        raise Declined("it looks up a function in a dict")
    return lift(run, run.compute(f.TABLE_TAKE, number, constants=(values,)))
