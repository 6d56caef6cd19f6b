"""Counting and ranking the items of a row: `Counter`, `defaultdict`, `fromkeys`, `bisect`, and the ends of `heapq`."""

import bisect
import heapq
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

from ..calls import call
from ..declined import Declined
from ..run import Run
from ..sequences import as_column, consume, map_items
from ..table import compiles, method
from ..values import NONE, Known, Symbol, describe, type_of
from .lists import NO_ITEMS
from .mappings import MAPPINGS, as_table, to_dict
from .sets import tally
from .tables import Table


def _countable(run: Run, iterable: Symbol) -> Symbol:
    def check(source: Symbol) -> Symbol:
        if type_of(source) in (*MAPPINGS, type(None)):
            raise Declined(f"counting {describe(source)} has no kernel")
        return source

    return run.cases(check, iterable, read=False)


@compiles(Counter, raw=True)
def count(run: Run, iterable: Symbol = NO_ITEMS, /) -> Symbol:
    def counted(items: Any) -> Symbol:
        return Table(run, Counter, *tally(run, as_column(run, items))) if items else Table(run, Counter)

    return run.new(consume(run, _countable(run, iterable), counted), Counter)


def _from_keys(run: Run, kind: type, iterable: Symbol, value: Symbol) -> Symbol:
    def table(items: Any) -> Symbol:
        if not items:
            return Table(run, kind)
        keys = tally(run, as_column(run, items))[0]
        return Table(run, kind, keys, as_column(run, map_items(run, keys, lambda _: value)))

    return run.new(consume(run, iterable, table), kind)


for _kind in (dict, OrderedDict):
    compiles(_kind.fromkeys, raw=True)(lambda run, keys, value=NONE, /, *, _k=_kind: _from_keys(run, _k, keys, value))


@compiles(defaultdict, raw=True)
def with_default(run: Run, factory: Symbol, /) -> Symbol:
    return run.new(Table(run, defaultdict, factory=factory))


@compiles(OrderedDict, raw=True)
def ordered(run: Run, source: Symbol | None = None, /) -> Symbol:
    plain = to_dict(run, source)
    return run.new(run.cases(lambda contents: Table(run, OrderedDict, *as_table(run, contents).parts), plain))


# These are compiled in place of the real ones.


def _update(counts: Counter[Any], items: Iterable[Any]) -> None:
    for item in items:
        counts[item] += 1


def _most_common(counts: Counter[Any], n: int | None = None) -> list[tuple[Any, int]]:
    return sorted(counts.items(), key=lambda pair: pair[1], reverse=True)[: n if n is None else max(n, 0)]


def _total(counts: Counter[Any]) -> int:
    return sum(counts.values())


def _largest(n: int, iterable: Iterable[Any], key: Any) -> list[Any]:
    return sorted(list(iterable), key=key, reverse=True)[: max(n, 0)]  # noqa: C414  (a set's order breaks ties)


def _smallest(n: int, iterable: Iterable[Any], key: Any) -> list[Any]:
    return sorted(list(iterable), key=key)[: max(n, 0)]  # noqa: C414


def _bisect(items: list[Any], item: Any, is_right: bool) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if item < items[middle] if is_right else not items[middle] < item:
            high = middle
        else:
            low = middle + 1
    return low


compiles(bisect.bisect_right, raw=True)(lambda run, a, x: call(run, Known(_bisect), a, x, Known(True)))
compiles(bisect.bisect_left, raw=True)(lambda run, a, x: call(run, Known(_bisect), a, x, Known(False)))

for _name, _model in {"most_common": _most_common, "total": _total}.items():
    method(Counter, _name, raw=True)(lambda run, *given, _m=_model, **named: call(run, Known(_m), *given, **named))

method(Counter, "update", raw=True)(
    lambda run, counts, items, /: call(run, Known(_update), counts, _countable(run, items))
)
compiles(heapq.nlargest, raw=True)(lambda run, n, iterable, key=NONE: call(run, Known(_largest), n, iterable, key))
compiles(heapq.nsmallest, raw=True)(lambda run, n, iterable, key=NONE: call(run, Known(_smallest), n, iterable, key))
