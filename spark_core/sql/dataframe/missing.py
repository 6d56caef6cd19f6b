"""Dropping, filling and replacing values: `df.na`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any

from spark_core import datatypes as t
from spark_core.errors import PySparkTypeError, PySparkValueError
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Output

from ..checks import NO_VALUE, check_type
from ..column import Column, call, expression_of, lit
from .storing import Storing

if TYPE_CHECKING:
    from . import DataFrame

Subset = str | Sequence[str] | None
_EXACT_IN_A_DOUBLE = 1 << 53


def _family(value: Any) -> type[t.DataType]:
    """The types of the columns that a value is for."""
    return t.BooleanType if isinstance(value, bool) else t.StringType if isinstance(value, str) else t.NumericType


def _is_floating(kind: t.DataType) -> bool:
    return kind in (t.FLOAT, t.DOUBLE)


def _filled(column: Column, kind: t.DataType, value: Any) -> Column:
    known = call("nanvl", column, lit(None).cast(kind)) if _is_floating(kind) else column
    return call("coalesce", known, lit(value).cast(kind))


def _replaced(column: Column, kind: t.DataType, pairs: dict[Any, Any]) -> Column:
    branches = [part for old, new in pairs.items() for part in (column == old, lit(new).cast(kind))]
    return call("when", *branches, column)


def _names(subset: Subset) -> list[str]:
    return [subset] if isinstance(subset, str) else list(check_type("subset", subset, list, tuple, str))


class Missing(Storing):
    def _chosen(self, names: Iterable[str]) -> list[Output | None]:
        """None stands for a struct's field."""
        return [getattr(expression_of(self._column(name)), "output", None) for name in names]

    def _changing(self, changes: Iterable[tuple[Output | None, Callable[[Column, t.DataType], Column]]]) -> DataFrame:
        by_column = {(own.identity, own.attribute): change for own, change in changes if own}
        return self.select(
            [
                change(column, own.attribute.type).alias(own.name)
                if (change := by_column.get((own.identity, own.attribute)))
                else column
                for own, column in self._outputs()
            ]
        )

    def _of_family(self, value: Any, subset: Subset) -> list[Output]:
        columns = self._relation.columns if subset is None else self._chosen(_names(subset))
        return [own for own in columns if own and isinstance(own.attribute.type, _family(value))]

    def dropna(self, how: str = "any", thresh: int | None = None, subset: Subset = None) -> DataFrame:
        """Drops the rows in which any or all values are null or NaN, or in which fewer than `thresh` are not."""
        if how not in ("any", "all"):
            raise PySparkValueError(f"`how` is 'any' or 'all', not {how!r}.", "VALUE_NOT_ALLOWED")
        columns = [own for _, own in self._outputs()] if subset is None else list(map(self._column, _names(subset)))
        kinds = [own.type for own in self.select(columns)._relation.attributes]
        tests = [
            own.isNotNull() & ~own.isNaN() if _is_floating(kind) else own.isNotNull()
            for own, kind in zip(columns, kinds, strict=True)
        ]
        if thresh is not None:
            return self.filter(reduce(add, [test.cast(t.INTEGER) for test in tests], lit(0)) >= thresh)
        neutral = lit(how == "any")
        return self._next(
            s.Filter(self._source, expression_of(call("and" if how == "any" else "or", neutral, neutral, *tests)))
        )

    def fillna(self, value: Any, subset: Subset = None) -> DataFrame:
        """Fills null and NaN: in the columns of the value's kind, or with a dict in the columns that it names."""

        def filling(filler: Any) -> Callable[[Column, t.DataType], Column]:
            check_type("value", filler, bool, int, float, str)
            return lambda column, kind: _filled(column, kind, filler)

        if isinstance(value, dict):
            return self._changing(zip(self._chosen(value), map(filling, value.values()), strict=True))
        # Spark takes a whole number as a double, which shows in what is nullable.
        change = filling(float(value) if type(value) is int and abs(value) < _EXACT_IN_A_DOUBLE else value)
        return self._changing((own, change) for own in self._of_family(value, subset))

    def replace(self, to_replace: Any, value: Any = NO_VALUE, subset: Subset = None) -> DataFrame:
        """Takes a value or a list with what replaces them, or a dict. All are numbers, text or booleans alike."""
        pairs = check_type("to_replace", to_replace, bool, int, float, str, list, tuple, dict)
        if not isinstance(pairs, dict):
            if value is NO_VALUE:
                raise PySparkTypeError("replace needs `value`, unless it is given a dict.", "ARGUMENT_REQUIRED")
            olds = pairs if isinstance(pairs, list | tuple) else [pairs]
            news = value if isinstance(value, list | tuple) else [value] * len(olds)
            if len(olds) != len(news):
                raise PySparkValueError("`to_replace` and `value` differ in length.", "LENGTH_SHOULD_BE_THE_SAME")
            pairs = dict(zip(olds, news, strict=True))
        values = [*pairs, *[new for new in pairs.values() if new is not None]]
        if len(set(map(_family, values))) > 1 or not all(isinstance(own, int | float | str) for own in values):
            raise PySparkValueError("The values are all numbers, all text or all booleans.", "MIXED_TYPE_REPLACEMENT")
        columns = self._of_family(values[0], subset) if pairs else []
        return self._changing((own, lambda column, kind: _replaced(column, kind, pairs)) for own in columns)
