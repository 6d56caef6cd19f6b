"""The functions that depend on a row's place in its partition."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import islice

from spark_core import datatypes as t
from spark_core._kernels.draws import Poisson, Twister, XorShift, progression
from spark_core.columnar import Batch, Shape, list_of, pack, unpack, widen
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import at
from spark_core.execution.columns import ColumnMaker
from spark_core.execution.pipeline import Scope
from spark_core.expressions import compile_value
from spark_core.expressions.sql.numbers import whole, wrap_number
from spark_core.expressions.tree import FLOAT, INT, STR, Input, Struct

from ..terms import SEPARATE, Apply, Attribute, Lambda, Operation, Term, rewrite
from .aggregation import Gathered
from .casts import cast
from .coercion import common_type, constant_value, expect, fixed, unexpected
from .collections.lists import item_of
from .declaring import composed
from .hashes import HASH
from .logic import COALESCE
from .registry import Call

_SCRAMBLING_SEED = 0x3C074A61
_MULTIPLIER = 0x5DEECE66D
_ROW_BITS = 33  # of an id; its partition is above them


def _scrambled(seed: int) -> int:
    """The state that Spark starts from: two Murmur3 hashes of the seed's bytes, high byte first."""
    value = Input(0, INT)
    low = HASH(whole(_SCRAMBLING_SEED), value, constants=(INT, b"l", False))
    words = Struct((HASH(low, value, constants=(INT, b"l", False)), low))
    swapped = int.from_bytes(wrap_number(seed).to_bytes(8, "big", signed=True), "little", signed=True)
    ((high_word, low_word),) = unpack(compile_value(words, INT).run(pack([swapped]))[0])
    return high_word % 2**32 << 32 | low_word % 2**32


class _Draws(ColumnMaker):
    shape = FLOAT

    def __init__(self, seed: int, is_normal: bool) -> None:
        self.seed, self.is_normal = seed, is_normal

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        generator = XorShift(_scrambled(self.seed + partition))
        return lambda batch: generator.draw(len(batch), self.is_normal)


class _DrawLists(_Draws):
    """So many draws for each row."""

    shape = list_of(FLOAT)

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        generator = XorShift(_scrambled(self.seed + partition))

        def draw(batch: Batch) -> Batch:
            counts = [max(count or 0, 0) for count in unpack(batch.field(0))]
            draws = iter(unpack(generator.draw(sum(counts), self.is_normal)))
            return widen(pack([list(islice(draws, count)) for count in counts]), self.shape)

        return draw


class _Copies(ColumnMaker):
    """How often a sample with replacement takes each row."""

    shape = INT

    def __init__(self, seed: int, mean: float) -> None:
        self.seed, self.mean = seed, mean

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        # Each partition's seed is the next long of Java's 48-bit congruential generator.
        state, halves = self.seed ^ _MULTIPLIER, []
        for _ in range(2 * partition + 2):
            state = (state * _MULTIPLIER + 11) % (1 << 48)
            halves.append(((state >> 16) + (1 << 31)) % (1 << 32) - (1 << 31))
        generator = Poisson(wrap_number((halves[-2] << 32) + halves[-1]))
        return lambda batch: generator.draw(len(batch), self.mean)


class _Texts(ColumnMaker):
    shape = STR

    def __init__(self, seed: int, length: int) -> None:
        self.seed, self.length = seed, length

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        generator = XorShift(_scrambled(self.seed + partition))
        return lambda batch: generator.draw_texts(len(batch), self.length)


class _Uuids(ColumnMaker):
    shape = STR

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        generator = Twister(wrap_number(self.seed + partition))
        return lambda batch: generator.draw_uuids(len(batch))


class _Shuffles(ColumnMaker):
    def __init__(self, seed: int, shape: Shape) -> None:
        self.seed, self.shape = seed, shape

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        generator = Twister(wrap_number(self.seed + partition))
        return lambda batch: generator.shuffle(batch.field(0))


class _Positions(ColumnMaker):
    shape = INT

    def __init__(self, counts_rows: bool) -> None:
        self.counts_rows = counts_rows

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        step = int(self.counts_rows)
        first = partition << _ROW_BITS * step

        def number(batch: Batch) -> Batch:
            nonlocal first
            first += step * len(batch)
            return progression(first - step * len(batch), step, len(batch))

        return number


def _separate(name: str, make: Callable[[Apply], ColumnMaker]) -> Operation:
    return Operation(name, lambda term, *_: make(term), deterministic=False, separate=True)


# The options of these are their seeds.
RAND = _separate("rand", lambda term: _Draws(term.options, False))
_RANDN = _separate("randn", lambda term: _Draws(term.options, True))
COPIES = _separate("poisson", lambda term: _Copies(*term.options))
_UUID = _separate("uuid", lambda term: _Uuids(term.options))
_SHUFFLE = Operation("shuffle", lambda term, shape: _Shuffles(term.options, shape), deterministic=False, separate=True)
_RANDSTR = _separate("randstr", lambda term: _Texts(*term.options))
_ROW_ID = _separate("monotonically_increasing_id", lambda _: _Positions(True))
_DRAW_LISTS = _separate("rand", lambda term: _DrawLists(*term.options))
_DRAW_AT = Operation("draw_at", lambda _, draws, position: item_of(draws, position))
_PARTITION_ID = _separate("spark_partition_id", lambda _: _Positions(False))


def has_only_draws(made: Lambda) -> bool:
    separate = [own for own in made.walk() if type(own) is Apply and own.operation.traits & SEPARATE]
    return all(own.operation in (RAND, _RANDN) for own in separate)


def drawing_for_items(made: Lambda, count: Term) -> Lambda:
    """A lambda of an item and its position, whose random numbers are drawn for all of a row's items beforehand."""
    item, position, *_ = *made.variables, Attribute("position", t.INTEGER, False)

    def drawn(term: Term) -> Term | None:
        if type(term) is not Apply or term.operation not in (RAND, _RANDN):
            return None
        draws = Apply(
            _DRAW_LISTS, (count,), Gathered(FLOAT), nullable=False, options=(term.options, term.operation is _RANDN)
        )
        return Apply(_DRAW_AT, (draws, position), t.DOUBLE)

    return Lambda((item, position), rewrite(made.children[0], drawn))


def _seed(call: Call, position: int = 0) -> int:
    if len(call.arguments) == position:
        return int.from_bytes(os.urandom(8), signed=True)
    seed = call.arguments[position]
    if not seed.is_constant:
        raise call.error(f"The seed of `{call.name}` must be a constant.", "SEED_EXPRESSION_IS_UNFOLDABLE")
    if seed.type not in (t.INTEGER, t.LONG, t.NULL):
        raise unexpected(call, position, t.INTEGER, t.LONG)
    return constant_value(seed) or 0


@composed("rand random randn", 0, 1)
def _rand(call: Call, *_: Term) -> Term:
    return Apply(_RANDN if call.name == "randn" else RAND, (), t.DOUBLE, options=_seed(call))


@composed("randstr", 1, 2)
def _randstr(call: Call, *_: Term) -> Term:
    length = fixed(call, 0, t.INTEGER).value or 0
    if length < 0:
        raise SparkRuntimeException(at(call.place, f"A length cannot be {length}."), "INVALID_PARAMETER_VALUE.LENGTH")
    return Apply(_RANDSTR, (), t.STRING, options=(_seed(call, 1), length))


@composed("uniform", 2, 3)
def _uniform(call: Call, *_: Term) -> Term:
    bounds = [fixed(call, position, t.NumericType) for position in (0, 1)]
    fractional = [bound.type for bound in bounds if isinstance(bound.type, t.FractionalType)]
    kind = common_type(fractional or [bound.type for bound in bounds], call.settings)
    low, high = (cast(bound, t.DOUBLE, call.settings) for bound in bounds)
    share = call.to("*", call.to("-", high, low), Apply(RAND, (), t.DOUBLE, options=_seed(call, 2)))
    result = cast(call.to("+", low, share), kind or t.DOUBLE, call.settings, call.place)
    return Apply(COALESCE, (result,), result.type, nullable=low.nullable or high.nullable)


@composed("uuid", 0, 1, lambda *_: "uuid()")
def _uuid(call: Call, *_: Term) -> Term:
    return Apply(_UUID, (), t.STRING, options=_seed(call))


@composed("shuffle", 1, 2, lambda name, texts: f"{name}({texts[0]})")
def _shuffle(call: Call, *_: Term) -> Term:
    items = expect(call, 0, t.ArrayType)
    return Apply(_SHUFFLE, (items,), items.type, options=_seed(call, 1))


composed("monotonically_increasing_id", 0)(lambda _: Apply(_ROW_ID, (), t.LONG))
composed("spark_partition_id", 0, display=lambda *_: "SPARK_PARTITION_ID()")(
    lambda _: Apply(_PARTITION_ID, (), t.INTEGER)
)
