"""Steps that keep the columns, and choose, order or move rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from spark_core.errors import PySparkIndexError, PySparkTypeError, PySparkValueError
from spark_core.planner import syntax as s
from spark_core.planner.functions.coercion import is_orderable
from spark_core.planner.parser import parse_expression

from ..checks import NO_STREAMS, check_type, listed, not_built, wrong_type
from ..column import Column, ColumnOrName, call, expression_of, expressions_of, lit, order_of, value_of
from .selecting import Columns, Selecting

if TYPE_CHECKING:
    from . import DataFrame


def _seed(seed: int | None) -> int:
    return int.from_bytes(os.urandom(7)) if seed is None else int(seed)


class Arranging(Selecting):
    def filter(self, condition: ColumnOrName) -> DataFrame:
        """A string is a condition in SQL."""
        check_type("condition", condition, Column, str)
        test = parse_expression(condition) if isinstance(condition, str) else condition._expression
        return self._next(s.Filter(self._source, test))

    where = filter

    def limit(self, num: int) -> DataFrame:
        return self._next(s.Limit(self._source, value_of(num)))

    def offset(self, num: int) -> DataFrame:
        return self._next(s.Limit(self._source, None, value_of(num)))

    def distinct(self) -> DataFrame:
        return self._next(s.Distinct(self._source))

    def dropDuplicates(self, subset: Sequence[str] | None = None) -> DataFrame:
        """Keeps the first row for each value of these columns, or of all."""
        if subset is None:
            return self.distinct()
        names = [check_type("subset", name, str) for name in check_type("subset", subset, list, tuple)]
        return self._next(s.Distinct(self._source, tuple(names)))

    drop_duplicates = dropDuplicates
    dropDuplicatesWithinWatermark = not_built("DataFrame.dropDuplicatesWithinWatermark", NO_STREAMS)

    def withWatermark(self, eventTime: str, delayThreshold: str) -> DataFrame:
        """Has no effect outside a stream."""
        self._column(check_type("eventTime", eventTime, str))
        check_type("delayThreshold", delayThreshold, str)
        return self._next(self._source)

    def _orders(self, columns: Sequence[Any], ascending: Any) -> tuple[s.Order, ...]:
        """An integer is a position from 1, and descends if it is negative."""
        if not columns:
            raise PySparkValueError("A sort needs at least one column.", "CANNOT_BE_EMPTY")
        keys = []
        for own in listed(columns):
            if type(own) is int and not own:
                raise PySparkIndexError("The positions of columns start at 1.", "ZERO_INDEX")
            keys.append(own if type(own) is not int else self[own - 1] if own > 0 else self[-own - 1].desc())
        if not isinstance(check_type("ascending", ascending, bool, int, list), list):
            ascending = [ascending] * len(keys)
        pairs = zip(map(order_of, keys), ascending, strict=False)
        return tuple([order if rises else s.Order(order.value, False, False) for order, rises in pairs])

    def sort(self, *cols: Columns | int, **kwargs: Any) -> DataFrame:
        """Takes `ascending`: one flag, or one for each column."""
        return self._next(s.Sort(self._source, self._orders(cols, kwargs.get("ascending", True))))

    orderBy = sort

    def sortWithinPartitions(self, *cols: Columns | int, **kwargs: Any) -> DataFrame:
        return self._next(s.Sort(self._source, self._orders(cols, kwargs.get("ascending", True)), False))

    def _repartition(self, how: str, first: Any, others: Sequence[Any]) -> DataFrame:
        count, keys = (first, listed(others)) if isinstance(first, int) else (None, [*listed([first]), *others])
        if how == "range" and not keys:
            raise PySparkValueError("repartitionByRange needs at least one column.", "CANNOT_BE_EMPTY")
        return self._next(s.Repartition(self._source, how, count, expressions_of(keys)))

    def repartition(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> DataFrame:
        """By the hash of the columns, or evenly if there are none. The number may be left out."""
        return self._repartition("hash", numPartitions, cols)

    def repartitionByRange(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> DataFrame:
        return self._repartition("range", numPartitions, cols)

    def repartitionById(self, numPartitions: int, partitionIdCol: ColumnOrName) -> DataFrame:
        """A row's partition is its id modulo their number, and 0 for null."""
        if check_type("numPartitions", numPartitions, int) < 1:
            raise PySparkValueError(f"There cannot be {numPartitions} partitions.", "VALUE_NOT_POSITIVE")
        return self._repartition("id", numPartitions, [partitionIdCol])

    def coalesce(self, numPartitions: int) -> DataFrame:
        """Merges partitions without a shuffle."""
        return self._repartition("coalesce", check_type("numPartitions", numPartitions, int), ())

    def hint(self, name: str, *parameters: Any) -> DataFrame:
        for own in (given := listed(parameters)):
            if not isinstance(own, str | int | float | list | Column):
                raise PySparkTypeError(f"A hint takes no {type(own).__name__}.", "DISALLOWED_TYPE_FOR_CONTAINER")
        return self._next(s.Hint(self._source, check_type("name", name, str), tuple(map(value_of, given))))

    def sample(
        self, withReplacement: float | bool | None = None, fraction: float | None = None, seed: int | None = None
    ) -> DataFrame:
        """`withReplacement` may be left out, as in `sample(0.5, 7)`."""
        if isinstance(withReplacement, float):
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else int(fraction)
        if not isinstance(fraction, float) or not isinstance(withReplacement, bool | None):
            raise wrong_type("fraction", "a float", fraction)
        return self._next(s.Sample(self._source, 0.0, fraction, _seed(seed), bool(withReplacement)))

    def randomSplit(self, weights: list[float], seed: int | None = None) -> list[DataFrame]:
        """The parts share no row, and together have them all."""
        if min(weights, default=0) < 0 or not sum(weights):
            raise PySparkValueError("No weight may be negative, and some must be positive.", "VALUE_NOT_POSITIVE")
        # Each part reads the rows anew, so they must come in the same order.
        orders = tuple([order_of(column) for own, column in self._outputs() if is_orderable(own.attribute.type)])
        ordered = self._next(s.Sort(self._source, orders, False))._source if orders else self._source
        edges, seed = accumulate([weight / sum(weights) for weight in weights], initial=0.0), _seed(seed)
        return [self._next(s.Sample(ordered, low, high, seed)) for low, high in pairwise(edges)]

    def sampleBy(self, col: ColumnOrName, fractions: dict[Any, float], seed: int | None = None) -> DataFrame:
        """Keeps each row with the fraction of its value of `col`, and no row whose value has none."""
        stratum, branches = Column(expression_of(col)), []
        for key, fraction in check_type("fractions", fractions, dict).items():
            if not 0 <= fraction <= 1:
                raise PySparkValueError(f"A fraction lies between 0 and 1, and {fraction} does not.")
            branches += [stratum.eqNullSafe(key), lit(float(fraction))]
        return self.filter(call("rand", lit(_seed(seed))) < (call("when", *branches, lit(0.0)) if branches else 0.0))
