"""Aggregates that count in little memory: HyperLogLog, bitmaps and count-min sketches."""

from __future__ import annotations

from functools import reduce
from math import ceil, log, log1p
from operator import and_, or_
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels import summaries
from spark_core.columnar import struct_of
from spark_core.errors import ArrayIndexOutOfBoundsException
from spark_core.expressions.builders import choose
from spark_core.expressions.functions import INTS
from spark_core.expressions.sql import declare
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.texts import COUNT_BITS
from spark_core.expressions.tree import FLOAT, INT, Expression, Struct

from ...terms import Apply, Operation, Term
from ...values import all_of
from ..aggregates import aggregate
from ..aggregation import Opaque, gathered, where
from ..coercion import expect, fixed, mismatch
from ..declaring import builtin, computed
from ..failing import Fault, checked
from ..hashes import HASH
from ..logic import is_not_null
from ..registry import Call, as_written
from .estimates import estimate

_OBSERVE = declare(summaries, "observe", (INT,), INT, with_option=True)
_REGISTERS = declare(summaries, "tally_registers", (INTS,), struct_of((INT, FLOAT)), with_option=True)
_MOST_REGISTER_BITS = 26
_BITMAP_BYTES = 4096
_BITMAP_BITS = 8 * _BITMAP_BYTES
_PRIME = 2**31 - 1
_OUTSIDE = Fault(ArrayIndexOutOfBoundsException, "INVALID_BITMAP_POSITION", "A bitmap has no position {0}.")

_OBSERVATION = Operation("observe", lambda term, hashed: _OBSERVE(hashed, constants=(term.options,)))
_ESTIMATE = Operation(
    "approx_count_distinct", lambda term, seen: estimate(_REGISTERS(seen, constants=(term.options,)), term.options)
)


@aggregate("approx_count_distinct", 1, 2, lambda name, texts: as_written(name, texts[:1]))
def _approx_count_distinct(call: Call, value: Term, *deviation: Term) -> Term:
    error = fixed(call, 1, t.DOUBLE).value if deviation else 0.05
    bits = ceil(2 * log(1.106 / error) / log(2)) if error and error > 0 else 0
    if not 4 <= bits <= _MOST_REGISTER_BITS:
        raise call.error(f"A relative deviation is from 0.00014 to 0.39, not {error}.", "FAILED_FUNCTION_CALL")
    value = call.to("map_entries", value) if isinstance(value.type, t.MapType) else value
    hashed = where(is_not_null(value), call.to("xxhash64", value))
    return Apply(
        _ESTIMATE, (gathered(Apply(_OBSERVATION, (hashed,), t.LONG, options=bits), how="union"),), t.LONG, options=bits
    )


@builtin("bitmap_bit_position", [t.LONG], t.LONG)
def _bit_position(_: Apply, value: Expression) -> Expression:
    return n.floor_modulo(choose(n.is_less(0, value), n.subtract(value, 1), n.subtract(0, value)), _BITMAP_BITS)


@builtin("bitmap_bucket_number", [t.LONG], t.LONG)
def _bucket_number(_: Apply, value: Expression) -> Expression:
    above = n.add(n.quotient(n.subtract(value, 1), _BITMAP_BITS), 1)
    return choose(n.is_less(0, value), above, n.quotient(value, _BITMAP_BITS))


builtin("bitmap_count", [t.BINARY], t.LONG)(lambda _, bitmap: COUNT_BITS(bitmap))


def _bitmap(positions: list[int]) -> bytes:
    bitmap = bytearray(_BITMAP_BYTES)
    for position in positions:
        bitmap[position >> 3] |= 1 << (position & 7)
    return bytes(bitmap)


def _combined(bitmaps: list[bytes], is_union: bool) -> bytes:
    numbers = (int.from_bytes(bitmap[:_BITMAP_BYTES], "little") for bitmap in bitmaps)
    return reduce(or_ if is_union else and_, numbers, 0 if is_union else 2**_BITMAP_BITS - 1).to_bytes(
        _BITMAP_BYTES, "little"
    )


def _lower_position(term: Apply, position: Expression) -> Expression:
    return checked(
        term, all_of([n.is_less(-1, position), n.is_less(position, _BITMAP_BITS)]), position, _OUTSIDE, position
    )


_POSITION = Operation("bitmap_position", _lower_position)


@aggregate("bitmap_construct_agg", 1)
def _construct(call: Call, _: Term) -> Term:
    position = Apply(_POSITION, (expect(call, 0, t.LONG),), t.LONG, may_raise=True, place=call.place)
    return computed(_bitmap, t.BINARY, gathered(position, how="union"))


@aggregate("bitmap_or_agg bitmap_and_agg", 1)
def _combine(call: Call, _: Term) -> Term:
    bitmaps = gathered(expect(call, 0, t.BINARY), how="union")
    return computed(_combined, t.BINARY, bitmaps, given=(call.name == "bitmap_or_agg",))


def _multipliers(seed: int, count: int) -> list[int]:
    """The numbers below 2**31 - 1 that `java.util.Random` is specified to draw."""
    state, drawn = seed ^ 0x5DEECE66D, list[int]()
    while len(drawn) < count:
        state = (state * 0x5DEECE66D + 11) % 2**48
        drawn += [state >> 17] * (state >> 17 < _PRIME)
    return drawn


def _count_min(items: list[Any], depth: int, width: int, seed: int) -> bytes:
    """An item is a number, or two hashes of a text."""
    import struct

    import numpy as np

    multipliers, values, rows = _multipliers(seed, depth), np.array(items, np.int64), []
    for row, multiplier in enumerate(multipliers):
        if values.ndim > 1:
            mixed = np.abs((values[:, 0] + row * values[:, 1]).astype(np.int32).astype(np.int64))
        else:
            mixed = (values * multiplier + (values * multiplier >> 32)) & _PRIME
        rows.append(np.bincount(mixed % width, minlength=width).astype(">i8").tobytes())
    return struct.pack(f">iqii{depth}q", 1, len(items), depth, width, *multipliers) + b"".join(rows)


def _lower_two_hashes(_: Apply, text: Expression) -> Expression:
    first = HASH(n.ZERO, text, constants=(text.shape, b"s", False))
    return Struct((first, HASH(first, text, constants=(text.shape, b"s", False))))


_TWO_HASHES = Operation("hashes", _lower_two_hashes)


@aggregate("count_min_sketch", 4)
def _count_min_sketch(call: Call, *_: Term) -> Term:
    value = expect(call, 0, t.IntegralType, t.STRING, t.BINARY)
    error, confidence = (fixed(call, position, t.DOUBLE).value for position in (1, 2))
    seed = fixed(call, 3, t.IntegralType).value
    if None in (error, confidence, seed):
        raise mismatch(call, "UNEXPECTED_NULL", "needs an error, a confidence and a seed")
    if not (error > 0 and 0 < confidence < 1):
        raise mismatch(call, "VALUE_OUT_OF_RANGE", "needs an error above 0, and a confidence between 0 and 1")
    item = value if isinstance(value.type, t.IntegralType) else Apply(_TWO_HASHES, (value,), Opaque(INT, INT))
    sizes = ceil(-log1p(-confidence) / log(2)), ceil(2 / error)
    return computed(_count_min, t.BINARY, gathered(item), given=(*sizes, n.wrap_number(seed, 32)))
