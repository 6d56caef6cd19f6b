"""Ranges, and the iterators of the built-ins and of `itertools`."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from spark_core.expressions import functions as f
from spark_core.expressions.builders import integer
from spark_core.expressions.tree import Expression

from ..calls import call, call_method, family, operate, truth
from ..declined import Declined
from ..run import Run
from ..sequences import Sequence, as_column, as_contents, consume, item_at, lazy, length_of, map_items, seal
from ..table import compiles, method
from ..values import NO, NONE, Known, Lazy, Parts, Record, Ref, Symbol, describe, is_none, known, scalar, type_of
from .lists import backwards, cut
from .numbers import NUMBERS, ZERO, as_int


@compiles(range)
def new_range(run: Run, *bounds: Symbol) -> Symbol:
    if not 1 <= len(bounds) <= 3:
        run.throw(TypeError)
    given = [Known(int(b.value)) if isinstance(b, Known) and as_int(run, b) else as_int(run, b) for b in bounds]
    start, stop, step = (*[Known(0)] * (len(given) == 1), *given, Known(1))[:3]
    run.raise_if(truth(run, operate(run, "==", step, Known(0))), ValueError)
    return Parts(range, start, stop, step)


def _range_count(run: Run, numbers: Symbol) -> Symbol:
    """Negative for some empty ranges."""
    assert isinstance(numbers, Parts)
    start, stop, step = numbers.parts
    if isinstance(step, Known) and step.value == 1:
        return stop if isinstance(start, Known) and start.value == 0 else operate(run, "-", stop, start)
    return call_method(run, operate(run, "//", operate(run, "-", start, stop), step), "__neg__")


@method(range, "__len__")
def range_length(run: Run, numbers: Symbol) -> Symbol:
    return call(run, Known(max), _range_count(run, numbers), Known(0))


@method(range, "__iter__")
def range_items(run: Run, numbers: Symbol) -> Symbol:
    assert isinstance(numbers, Parts)
    start, _, step = numbers.parts
    positions = run.compute(f.LIST_COUNT_UP, scalar(_range_count(run, numbers)))
    if isinstance(start, Known) and isinstance(step, Known) and (start.value, step.value) == (0, 1):
        return as_contents(positions)
    return as_contents(map_items(run, positions, lambda at: operate(run, "+", start, operate(run, "*", at, step))))


def _is_in_range(number: int, start: int, stop: int, step: int) -> bool:
    return (start <= number < stop if step > 0 else stop < number <= start) and number % step == start % step


@method(range, "__contains__")
def range_contains(run: Run, numbers: Symbol, item: Symbol) -> Symbol:
    if type_of(item) not in NUMBERS:
        return operate(run, "==", item, Known(0))
    bounds = numbers.parts if isinstance(numbers, Parts) else map(Known, known(numbers, "").__reduce__()[1])
    return call(run, Known(_is_in_range), item, *bounds)


def _checked(run: Run, iterable: Symbol) -> Symbol:
    """An iterator is refused its argument when it is made, whether or not it is ever used."""

    def check(value: Symbol) -> Symbol:
        if not hasattr(type_of(value), "__iter__") and type_of(value).__module__ == "builtins":
            run.throw(TypeError)
        if isinstance(value, Expression) and type_of(value) is not str:
            raise Declined(f"it iterates over {describe(value)}")
        return value

    return run.cases(check, iterable, read=False)


def _consume_all(run: Run, iterables: tuple[Symbol, ...], use: Callable[..., Symbol], *done: Sequence) -> Symbol:
    if not iterables:
        return use(*done)
    return consume(run, iterables[0], lambda items: _consume_all(run, iterables[1:], use, *done, items))


def _first(run: Run, items: Expression, count: int) -> tuple[Symbol, ...]:
    return tuple(item_at(run, items, integer(at)) for at in range(count))


def _zip_items(run: Run, strict: Symbol, *iterables: Symbol) -> Symbol:
    def combine(*lists: Sequence) -> Symbol:
        lengths = [Known(len(items)) if isinstance(items, tuple) else length_of(items) for items in lists]
        for other in lengths[1:] if known(strict, "`strict`") else ():
            run.fail_if(truth(run, operate(run, "!=", lengths[0], other)))
        sizes = [len(items) for items in lists if isinstance(items, tuple)]
        if len(sizes) == len(lists) or 0 in sizes:
            rows = zip(*[items if isinstance(items, tuple) else () for items in lists], strict=False)
            return Record(list, tuple(Record(tuple, row) for row in rows))
        if sizes and not any(type_of(iterable) is range for iterable in iterables):
            # Names or weights are zipped with a list that hardly ever has fewer, and fixed items are much faster.
            lists = tuple(items if isinstance(items, tuple) else _first(run, items, min(sizes)) for items in lists)
            return combine(*[items[: min(sizes)] for items in lists if isinstance(items, tuple)])
        shortest = scalar(call(run, Known(min), Record(tuple, tuple(lengths))))
        columns = [as_column(run, items) for items in lists]

        def row(at: Symbol) -> Symbol:
            return Record(tuple, tuple(item_at(run, column, scalar(at)) for column in columns))

        return as_contents(map_items(run, run.compute(f.LIST_COUNT_UP, shortest), row))

    return _consume_all(run, iterables, combine)


@compiles(zip, raw=True)
def zipped(run: Run, *iterables: Symbol, strict: Symbol = NO) -> Symbol:
    return lazy(run, _zip_items, strict, *[_checked(run, iterable) for iterable in iterables])


def _enumerate_items(run: Run, iterable: Symbol, start: Symbol) -> Symbol:
    def number(items: Sequence) -> Symbol:
        def pair(at: Symbol, item: Symbol) -> Symbol:
            return Record(
                tuple, (at if isinstance(start, Known) and start.value == 0 else operate(run, "+", start, at), item)
            )

        if isinstance(items, tuple):
            return Record(list, tuple(pair(Known(at), item) for at, item in enumerate(items)))
        positions = run.compute(f.LIST_COUNT_UP, length_of(items))
        return as_contents(map_items(run, positions, lambda at: pair(at, item_at(run, items, scalar(at)))))

    return consume(run, iterable, number)


@compiles(enumerate, raw=True)
def enumerated(run: Run, iterable: Symbol, start: Symbol | None = None) -> Symbol:
    if start is not None:
        start = run.cases(lambda first: first if as_int(run, first) and type_of(first) is int else run.fail(), start)
    return lazy(run, _enumerate_items, _checked(run, iterable), start or Known(0))


@compiles(reversed, raw=True)
def reverse(run: Run, sequence: Symbol, /) -> Symbol:
    def start(value: Symbol) -> Symbol:
        if family(type_of(value)) not in (list, tuple, str, range):
            raise Declined(f"reversing {describe(value)} has no kernel")
        seal(run, value)  # the iterator would see some changes and not others
        return lazy(run, lambda run, v: consume(run, v, lambda items: as_contents(backwards(run, items))), value)

    return run.cases(start, sequence, read=False)


def _remaining(sources: dict[Ref, Symbol | None], run: Run, items: Symbol) -> Symbol:
    """The rest of an iterator was worked out with its first item, so what it read must still be the same."""
    if any(contents is not None and run.read(ref) is not contents for ref, contents in sources.items()):
        raise Declined("it changes what it is iterating over")
    if run.body.carried is not None and sources:
        raise Declined("it goes on with an iterator inside a loop")
    return items


@compiles(next, raw=True)
def first_item(run: Run, iterator: Symbol, default: Symbol | None = None, /) -> Symbol:
    first_read, start = len(run.reads), next(Ref.clock)

    def missing() -> Symbol:
        return default or run.throw(StopIteration)

    def take(items: Sequence) -> Symbol:
        if isinstance(iterator, Ref):
            sources = {
                r: run.state.heap.get(r) for r in run.reads[first_read:] if r.birth < start and r is not iterator
            }
            run.write(
                iterator, Lazy(partial(_remaining, sources), (as_contents(cut(run, items, Known(1), NONE, NONE)),))
            )
        if isinstance(items, tuple):
            return items[0] if items else missing()
        return run.branch(f.EQUAL(length_of(items), ZERO), missing, lambda: item_at(run, items, ZERO))

    if type_of(run.narrow(iterator)) is not Lazy.python_type or isinstance(iterator, Known):
        raise Declined(f"`next` of {describe(iterator)} has no kernel")
    return consume(run, iterator, take)


# These are compiled in place of the real ones.


def _iter(iterable: Iterable[Any]) -> Iterator[Any]:
    yield from iterable


def _map(function: Callable[..., Any], iterable: Iterable[Any]) -> Iterator[Any]:
    for item in iterable:
        yield function(item)


def _starmap(function: Callable[..., Any], rows: Iterable[Any]) -> Iterator[Any]:
    for row in rows:
        yield function(*row)


def _filter(function: Callable[[Any], Any] | None, iterable: Iterable[Any]) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


def _chain(iterables: Iterable[Iterable[Any]]) -> Iterator[Any]:
    for iterable in iterables:
        yield from iterable


def _product(first: list[Any], second: list[Any]) -> Iterator[Any]:
    for a in first:
        for b in second:
            yield a, b


def _pairs(items: list[Any]) -> Iterator[Any]:
    for at, a in enumerate(items, 1):
        for b in items[at:]:
            yield a, b


def _triples(items: list[Any]) -> Iterator[Any]:
    for at, a in enumerate(items, 1):
        for b, c in _pairs(items[at:]):
            yield a, b, c


def _ordered_pairs(items: list[Any]) -> Iterator[Any]:
    for i, a in enumerate(items):
        for j, b in enumerate(items):
            if i != j:
                yield a, b


def _neighbours(iterable: Iterable[Any]) -> Iterator[Any]:
    items = list(iterable)
    yield from zip(items, items[1:], strict=False)  # noqa: RUF007  (this stands in for `pairwise`)


def _islice(iterable: Iterable[Any], start: int, stop: int) -> Iterator[Any]:
    yield from list(iterable)[start:stop]


def _accumulate(items: list[Any], function: Callable[[Any, Any], Any] | None) -> Iterator[Any]:
    if items:
        total = items[0]
        yield total
        for item in items[1:]:
            total = total + item if function is None else function(total, item)
            yield total


def _listed(run: Run, iterable: Symbol) -> Symbol:
    return call(run, Known(list), iterable)


compiles(iter, raw=True)(lambda run, iterable, /: call(run, Known(_iter), _checked(run, iterable)))
compiles(filter, raw=True)(lambda run, test, items, /: call(run, Known(_filter), test, _checked(run, items)))
compiles(itertools.starmap, raw=True)(lambda run, fn, rows, /: call(run, Known(_starmap), fn, _checked(run, rows)))
compiles(itertools.chain, raw=True)(lambda run, *parts: call(run, Known(_chain), Record(tuple, parts)))
compiles(itertools.chain.from_iterable, raw=True)(lambda run, parts, /: call(run, Known(_chain), _checked(run, parts)))
compiles(itertools.pairwise, raw=True)(lambda run, items, /: call(run, Known(_neighbours), _checked(run, items)))
compiles(itertools.product, raw=True)(lambda run, a, b, /: call(run, Known(_product), _listed(run, a), _listed(run, b)))


@compiles(itertools.accumulate, raw=True)
def accumulated(run: Run, iterable: Symbol, func: Symbol = NONE) -> Symbol:
    return call(run, Known(_accumulate), _listed(run, iterable), func)


@compiles(map, raw=True)
def mapped(run: Run, function: Symbol, first: Symbol, /, *more: Symbol) -> Symbol:
    if more:
        return call(run, Known(_starmap), function, zipped(run, first, *more))
    return call(run, Known(_map), function, _checked(run, first))


@compiles(itertools.combinations, raw=True)
def combinations(run: Run, iterable: Symbol, r: Symbol) -> Symbol:
    size = known(r, "the size of combinations")
    if size not in (2, 3):
        raise Declined("only combinations of two or three have a kernel")
    return call(run, Known(_pairs if size == 2 else _triples), _listed(run, iterable))


@compiles(itertools.permutations, raw=True)
def permutations(run: Run, iterable: Symbol, r: Symbol = NONE) -> Symbol:
    if known(r, "the size of permutations") != 2:
        raise Declined("only permutations of two have a kernel")
    return call(run, Known(_ordered_pairs), _listed(run, iterable))


@compiles(itertools.islice, raw=True)
def sliced(run: Run, iterable: Symbol, first: Symbol, second: Symbol | None = None, /) -> Symbol:
    ends = (NONE, first) if second is None else (first, second)
    for end in ends:
        if not is_none(end):
            run.fail_if(f.LESS(scalar(run.cases(lambda given: as_int(run, given), end)), ZERO))
    return call(run, Known(_islice), _checked(run, iterable), *ends)
