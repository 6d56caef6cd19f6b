"""Counting and ranking the items of a row: `Counter`, `dict.fromkeys`, and the ends of `heapq`."""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import Any

from spark_core.expressions.tree import Expression

from ..calls import call
from ..declined import Declined
from ..run import Run
from ..sequences import as_column, as_contents, consume, length_of
from ..table import compiles, method
from ..values import NONE, Known, Parts, Symbol, describe, type_of
from .lists import has_item
from .mappings import MAPPINGS
from .sets import tally


class Counts:
    """The type of a `Counter` made in a row. Its parts: the list of keys, and that of their counts."""


class Keys:
    """The type of what `dict.fromkeys` gives. Its parts are the same."""


class View:
    """The type of their `keys()`, `values()` and `items()`. Its part: a list."""


def _tally(run: Run, iterable: Symbol, kind: type) -> Symbol:
    def count(source: Symbol) -> Symbol:
        if type_of(source) in (*MAPPINGS, Counts, type(None)):
            raise Declined(f"counting {describe(source)} has no kernel")
        return consume(run, source, lambda items: Parts(kind, *tally(run, as_column(run, items))))

    return run.cases(count, iterable, read=False)


compiles(Counter, raw=True)(lambda run, iterable, /: _tally(run, iterable, Counts))
compiles(dict.fromkeys, raw=True)(lambda run, iterable, /: _tally(run, iterable, Keys))


def _column(table: Symbol, position: int) -> Expression:
    assert isinstance(table, Parts)
    column: Expression = table.parts[position]
    return column


method((Counts, Keys, View), "__iter__")(lambda run, table: as_contents(_column(table, 0)))
method((Counts, Keys, View), "__len__")(lambda run, table: length_of(_column(table, 0)))
method((Counts, Keys, View), "__bool__")(lambda run, table: call(run, Known(bool), length_of(_column(table, 0))))
method((Counts, Keys, View), "__contains__")(lambda run, table, key: has_item(run, _column(table, 0), key))
method((Counts, Keys), "keys")(lambda run, table: Parts(View, _column(table, 0)))
method(Counts, "values")(lambda run, table: Parts(View, _column(table, 1)))


@method(Counts, "items")
def items(run: Run, table: Symbol) -> Symbol:
    pairs = call(run, Known(zip), *[as_contents(_column(table, position)) for position in (0, 1)])
    return consume(run, pairs, lambda found: Parts(View, as_column(run, found)))


# These are compiled in place of the real ones.


def _count_of(counts: Counter[Any], key: Any) -> int:
    return sum([count for other, count in counts.items() if (other,) == (key,)])


def _get(counts: Counter[Any], key: Any, default: Any = None, /) -> Any:
    return counts[key] or default


def _most_common(counts: Counter[Any], n: int | None = None) -> list[tuple[Any, int]]:
    return sorted(counts.items(), key=lambda pair: pair[1], reverse=True)[: n if n is None else max(n, 0)]


def _total(counts: Counter[Any]) -> int:
    return sum(counts.values())


def _largest(n: int, iterable: Iterable[Any], key: Any) -> list[Any]:
    return sorted(list(iterable), key=key, reverse=True)[: max(n, 0)]  # noqa: C414  (a set's order breaks ties)


def _smallest(n: int, iterable: Iterable[Any], key: Any) -> list[Any]:
    return sorted(list(iterable), key=key)[: max(n, 0)]  # noqa: C414


for _name, _model in {"__getitem__": _count_of, "get": _get, "most_common": _most_common, "total": _total}.items():
    method(Counts, _name)(lambda run, *given, _m=_model, **named: call(run, Known(_m), *given, **named))

compiles(heapq.nlargest, raw=True)(lambda run, n, iterable, key=NONE: call(run, Known(_largest), n, iterable, key))
compiles(heapq.nsmallest, raw=True)(lambda run, n, iterable, key=NONE: call(run, Known(_smallest), n, iterable, key))
