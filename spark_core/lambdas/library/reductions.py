"""The built-ins that take many items: sums, extremes, sorting."""

import sys
from collections.abc import Callable

from spark_core._kernels.sorting import is_ordered
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import either, integer, negate
from spark_core.expressions.tree import FALSE, FLOAT, INT, NOTHING, Expression, ListOf

from ..calls import call, call_method, family, operate, truth
from ..columns import NUMBER, materialize
from ..declined import Declined
from ..run import Run
from ..sequences import Sequence, as_column, as_contents, consume, filter_items, item_at, length_of, map_items
from ..table import compiles
from ..values import NO, NONE, Closure, Known, Lazy, Record, Ref, Symbol, as_record, is_none, known, scalar, type_of
from .numbers import FLOAT_ZERO, ZERO, as_float, as_int

# From Python 3.12, `sum` makes up for the rounding errors of floats.
IS_COMPENSATED = sys.version_info >= (3, 12)
SUM_FLOATS = py.LIST_SUM_FLOATS_COMPENSATED if IS_COMPENSATED else f.LIST_SUM_FLOATS


def present(run: Run, value: Symbol) -> Symbol:
    """The value, with the rows failed where it or a field of it is None."""

    def check(option: Symbol) -> Symbol:
        option = as_record(option)
        if isinstance(option, Record) and family(option.python_type) in (tuple, list):
            return Record(option.python_type, tuple(present(run, part) for part in option.parts), option.names)
        return run.fail() if is_none(option) else option

    return run.cases(check, value)


def _add_up(items: list[object], total: object) -> object:
    for item in items:
        total = total + item  # type: ignore[operator]
    return total


@compiles(sum, raw=True)
def total(run: Run, iterable: Symbol, /, start: Symbol | None = None) -> Symbol:
    def add_up(items: Sequence, first: Symbol) -> Symbol:
        if type_of(first) is str:
            run.throw(TypeError)
        if isinstance(items, tuple):
            is_whole = all(type_of(run.narrow(item)) in (int, bool, list, tuple) for item in (first, *items))
            if not IS_COMPENSATED or is_whole or len(items) + (start is not None) < 3:
                return call(run, Known(_add_up), Record(tuple, items), first)
        column = as_column(run, items)
        if column.shape.children[0] is NUMBER and start is None:
            return _sum_of_mixed(run, column)
        numbers = run.flat_map(column, lambda item: ListOf((_addend(run, item),)))
        shape = numbers.shape.children[0]
        if shape is INT and type_of(first) is int:
            summed = run.compute(f.LIST_SUM_INTS, numbers)
            return summed if start is None else operate(run, "+", first, summed)
        if shape is FLOAT and (start is None or type_of(first) is float):
            summed = run.compute(SUM_FLOATS, numbers, as_float(run, first))
            return summed if isinstance(items, tuple) else run.branch(_is_empty(numbers), lambda: first, lambda: summed)
        if IS_COMPENSATED and (shape is FLOAT or type_of(first) is float):
            raise Declined("a sum of floats and integers together has no kernel")
        return call(run, Known(_add_up), as_contents(items), first)

    # Only integers add up to the same in any order, so a set's order is kept.
    return run.cases(
        lambda first: consume(run, iterable, lambda items: add_up(items, first)), start or Known(0), read=False
    )


def _sum_of_mixed(run: Run, items: Expression) -> Symbol:
    """Small ints add up as their floats would, except that they take no part in making up for rounding errors."""
    limit = 0 if IS_COMPENSATED else 2**30

    def is_float(item: Symbol) -> Expression:
        return scalar(run.cases(lambda number: Known(type_of(number) is float), item))

    def converted(number: Symbol) -> Symbol:
        if type_of(number) is int:
            run.fail_if(either(f.LESS(scalar(number), integer(-limit)), f.LESS(integer(limit), scalar(number))))
        return as_float(run, number)

    def of_ints() -> Symbol:
        ints = map_items(run, items, lambda item: run.cases(lambda n: ZERO if type_of(n) is float else n, item))
        return run.compute(f.LIST_SUM_INTS, as_column(run, ints))

    def of_floats() -> Symbol:
        run.fail_if(f.LESS(integer(2**22), length_of(items)))
        floats = as_column(run, map_items(run, items, lambda item: run.cases(converted, item)))
        return run.compute(SUM_FLOATS, floats, FLOAT_ZERO)

    return run.branch(_is_empty(filter_items(run, items, is_float)), of_ints, of_floats)


def _addend(run: Run, item: Symbol) -> Expression:
    value = run.cases(lambda option: run.fail() if is_none(option) else option, item, read=False)
    return as_int(run, value) if type_of(value) is bool else materialize(run, value)


def _is_empty(items: Expression) -> Expression:
    return f.EQUAL(length_of(items), ZERO)


def _count_where(run: Run, iterable: Symbol, wanted: bool) -> Symbol:
    """Whether the truth of any item is `wanted`."""

    def test(item: Symbol) -> Expression:
        return truth(run, item) if wanted else negate(truth(run, item))

    def search(items: Sequence) -> Symbol:
        if not isinstance(items, tuple):
            return negate(
                _is_empty(filter_items(run, as_column(run, map_items(run, items, test)), lambda hit: truth(run, hit)))
            )
        found: Expression = FALSE
        for item in reversed(items):
            found = either(test(item), found)
        return found

    _unorder(run, iterable)
    return consume(run, iterable, search, in_order=False)


def _unorder(run: Run, iterable: Symbol) -> None:
    """Lets a generator expression go through its set in any order."""
    lazy = run.read(iterable) if isinstance(iterable, Ref) else None
    if isinstance(iterable, Ref) and isinstance(lazy, Lazy) and len(lazy.parts) > 1:
        closure, source, *rest = lazy.parts
        if isinstance(closure, Closure) and closure.code.co_name == "<genexpr>" and type_of(source) in (set, frozenset):
            members = Known(tuple(source.value)) if isinstance(source, Known) else call_method(run, source, "members")
            run.write(iterable, lazy.with_parts((closure, members, *rest)))


compiles(any, raw=True)(lambda run, iterable, /: _count_where(run, iterable, True))
compiles(all, raw=True)(lambda run, iterable, /: negate(truth(run, _count_where(run, iterable, False))))


def _keys(run: Run, items: Expression, key: Symbol) -> Expression:
    """What the items are compared by, in columns that order as Python does."""
    keys = as_column(
        run, map_items(run, items, lambda item: present(run, item if is_none(key) else call(run, key, item)))
    )
    if keys.shape.children[0] is NUMBER:
        keys = as_column(run, map_items(run, keys, lambda item: run.cases(lambda n: as_float(run, n, True), item)))
    shape = keys.shape.children[0]
    if shape is NOTHING:
        run.fail()
    if not is_ordered(shape):
        raise Declined(f"ordering values of {shape} has no kernel")
    return keys


def _extreme(sign: str) -> Callable[..., Symbol]:
    def handler(run: Run, first: Symbol, /, *more: Symbol, key: Symbol = NONE, default: Symbol | None = None) -> Symbol:
        def nothing() -> Symbol:
            return default or run.throw(ValueError)

        def pick(items: Sequence) -> Symbol:
            if isinstance(items, tuple):
                keys = items if is_none(key) else map_items(run, items, lambda item: call(run, key, item))
                assert isinstance(keys, tuple)
                return (
                    _best_of(run, sign, [Record(tuple, pair) for pair in zip(items, keys, strict=True)])
                    if items
                    else nothing()
                )
            function = py.LIST_LOWEST if sign == "<" else py.LIST_HIGHEST

            def best() -> Symbol:
                return item_at(run, items, run.compute(function, _keys(run, items, key)))

            return best() if default is None else run.branch(_is_empty(items), nothing, best)

        if more and default is not None:
            run.throw(TypeError)
        return pick((first, *more)) if more else consume(run, first, pick, in_order=not is_none(key))

    return handler


def _best_of(run: Run, sign: str, pairs: list[Record]) -> Symbol:
    best: Symbol = pairs[0]
    for pair in pairs[1:]:
        assert isinstance(best, Record)
        is_better = truth(run, operate(run, sign, pair.parts[1], best.parts[1]))
        best = run.branch(is_better, lambda new=pair: new, lambda old=best: old)  # type: ignore[misc]
    assert isinstance(best, Record)
    item: Symbol = best.parts[0]
    return item


compiles(min, raw=True)(_extreme("<"))
compiles(max, raw=True)(_extreme(">"))


@compiles(sorted, raw=True)
def in_order(run: Run, iterable: Symbol, /, *, key: Symbol = NONE, reverse: Symbol = NO) -> Symbol:
    descends = known(reverse, "the direction of a sort")
    if not isinstance(descends, int):
        raise Declined("`reverse` is not a bool")

    def order(items: Sequence) -> Symbol:
        if isinstance(items, tuple) and len(items) <= 2 and is_none(key):
            if len(items) < 2:
                return Record(list, items)
            a, b = items
            swaps = truth(run, operate(run, "<", *((a, b) if descends else (b, a))))
            return run.branch(swaps, lambda: Record(list, (b, a)), lambda: Record(list, (a, b)))
        if not items:
            return Record(list, ())
        column = as_column(run, items)
        ordered = run.compute(py.LIST_DESCENDING if descends else py.LIST_ASCENDING, column, _keys(run, column, key))
        if isinstance(items, tuple):
            return Record(list, tuple(item_at(run, ordered, integer(at)) for at in range(len(items))))
        return as_contents(ordered)

    return run.new(consume(run, iterable, order, in_order=not is_none(key)), list)
