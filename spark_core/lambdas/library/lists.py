"""Lists, tuples, named tuples and Rows."""

import sys
from collections.abc import Callable
from types import GeneratorType

from spark_core.columnar import Kind, Shape
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import either, integer, negate
from spark_core.expressions.tree import FALSE, INT, NOTHING, STR, Expression, Struct
from spark_core.resultiterable import ResultIterable

from ..calls import call, call_method, contents_of, family, operate
from ..columns import lift, list_expression
from ..declined import Declined
from ..run import Run
from ..sequences import (
    Sequence,
    as_column,
    as_contents,
    consume,
    extend,
    filter_items,
    indexing,
    item_at,
    join_contents,
    length_of,
    map_items,
    seal,
)
from ..table import attribute, compiles, method, operation
from ..values import (
    MAX_UNROLLED,
    NO,
    NONE,
    Known,
    Parts,
    Record,
    Ref,
    Symbol,
    as_record,
    as_scalar,
    describe,
    is_none,
    known,
    scalar,
    type_of,
)
from .comparisons import same
from .lookups import is_among
from .numbers import INTEGERS, ZERO, as_int

SEQUENCES = (list, tuple)
NO_ITEMS = Record(tuple, ())
END = integer(sys.maxsize)


def new_sequence(run: Run, kind: type, items: Sequence) -> Symbol:
    return run.new(as_contents(items)) if kind is list else as_contents(items, tuple)


def items_of(run: Run, sequence: Symbol) -> Sequence:
    sequence = as_record(sequence)
    if isinstance(sequence, Record):
        return sequence.parts
    items = list_expression(run, sequence)
    return () if items.shape.children[0] is NOTHING else items


@compiles(list, raw=True)
@method(list, "copy", raw=True)
def to_list(run: Run, iterable: Symbol = NO_ITEMS, /) -> Symbol:
    return run.new(consume(run, iterable, as_contents, drains=True), list)


@compiles(tuple, raw=True)
def to_tuple(run: Run, iterable: Symbol = NO_ITEMS, /) -> Symbol:
    return consume(run, iterable, lambda items: as_contents(items, tuple))


@compiles(len)
def length(run: Run, value: Symbol, /) -> Symbol:
    if isinstance(value, Known) and isinstance(value.value, set | frozenset | dict):
        return Known(len(value.value))
    return call_method(run, value, "__len__")


@method((*SEQUENCES, ResultIterable), "__len__")
def count_items(run: Run, sequence: Symbol) -> Symbol:
    if isinstance(sequence, Known):
        return Known(len(sequence.value))
    items = items_of(run, sequence)
    return Known(len(items)) if isinstance(items, tuple) else length_of(items)


@attribute(ResultIterable, "data")
def grouped_values(run: Run, group: Symbol) -> Symbol:
    values = to_list(run, group)
    seal(run, values)
    return values


def is_slice(index: Symbol) -> bool:
    return type_of(index) is slice


def slice_parts(index: Symbol) -> tuple[Symbol, ...]:
    return index.parts if isinstance(index, Parts) else tuple(map(Known, known(index, "").__reduce__()[1]))


def bounds(run: Run, start: Symbol, stop: Symbol) -> tuple[Expression, Expression]:
    return ZERO if is_none(start) else as_int(run, start), END if is_none(stop) else as_int(run, stop)


def backwards(run: Run, items: Sequence) -> Sequence:
    if isinstance(items, tuple):
        return items[::-1]
    positions = run.compute(f.LIST_COUNT_UP, length_of(items))
    return map_items(run, positions, lambda at: item_at(run, items, f.INT_XOR(scalar(at), integer(-1))))


def cut(run: Run, items: Sequence, start: Symbol, stop: Symbol, step: Symbol) -> Sequence:
    if isinstance(items, tuple) and all(isinstance(bound, Known) for bound in (start, stop, step)):
        try:
            return items[slice(*[known(bound, "") for bound in (start, stop, step)])]
        except (TypeError, ValueError) as error:
            run.throw(type(error))
    stride, column = known(step, "the step of a slice"), as_column(run, items)
    if stride is not None and (type(stride) is not int or stride == 0):
        run.fail()
    if stride and stride < 0:
        column = as_column(run, backwards(run, column))
        start, stop = (bound if is_none(bound) else call_method(run, bound, "__invert__") for bound in (start, stop))
    part = py.LIST_SLICE(column, *bounds(run, start, stop))
    if stride in (None, 1, -1) or part.shape.children[0] is NOTHING:
        return part
    positions = call(run, Known(range), Known(0), length_of(part), Known(abs(stride)))
    picked = consume(
        run, positions, lambda each: as_contents(map_items(run, each, lambda at: item_at(run, part, scalar(at))))
    )
    return list_expression(run, picked)


@method(SEQUENCES, "__getitem__")
def get_item(run: Run, sequence: Symbol, index: Symbol) -> Symbol:
    kind, record = family(type_of(sequence)), as_record(sequence)
    if is_slice(index):
        if isinstance(record, Record) and record.names:
            record = Record(tuple, record.parts)
        return run.cases(
            lambda *parts: new_sequence(run, kind, cut(run, items_of(run, record), *parts)), *slice_parts(index)
        )
    if type_of(index) is str and isinstance(record, Record) and record.names:
        name = known(index, "the name of a Row's field")
        return record.parts[record.names.index(name)] if name in record.names else run.fail()
    if isinstance(record, Record) and record.names and type_of(index) not in INTEGERS:
        run.fail()
    items, position = items_of(run, record), as_int(run, index)
    if isinstance(items, tuple) and (isinstance(index, Known) or not items):
        at = known(position, "") if items else 0
        return items[at] if -len(items) <= at < len(items) else run.throw(IndexError)
    item = indexing(as_column(run, items), position)
    return lift(run, run.compute(item.function, *item.arguments))


@operation("+", list, list)
@operation("+", tuple, tuple)
def concatenate(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    joined = join_contents(run, a, items_of(run, b))
    return run.new(joined) if type_of(a) is list else joined


@operation("*", SEQUENCES, INTEGERS)
@operation("*", INTEGERS, SEQUENCES)
def repeat(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    sequence, times = (b, a) if type_of(a) in INTEGERS else (a, b)
    items = items_of(run, sequence)
    if isinstance(items, tuple) and isinstance(times, Known) and len(items) * times.value <= MAX_UNROLLED:
        return new_sequence(run, type_of(sequence), items * times.value)
    column = as_column(run, items)
    return new_sequence(run, type_of(sequence), run.flat_map(f.LIST_COUNT_UP(as_int(run, times)), lambda _: column))


def _probe(items: Expression, item: Symbol) -> Expression | None:
    """The item as an expression, if it equals exactly those of the list that have the same bits."""

    def as_field(value: Symbol, shape: Shape) -> Expression | None:
        if isinstance(value, Record) and value.python_type is tuple is shape.container and shape.kind == Kind.STRUCT:
            fields = [found for found in map(as_field, value.parts, shape.children) if found]
            return Struct(tuple(fields)) if len(value.parts) == len(fields) == len(shape.children) > 0 else None
        plain = as_scalar(value)
        return plain if plain and plain.shape is shape and shape in (INT, STR) else None

    return as_field(item, items.shape.children[0])


def position_in(run: Run, items: Expression, item: Symbol) -> Expression:
    """Where an item first is, or -1."""
    if probe := _probe(items, run.narrow(item)):
        return run.compute(f.LIST_FIND, items, probe)
    positions = run.compute(f.LIST_COUNT_UP, length_of(items))
    found = filter_items(run, positions, lambda at: same(run, item_at(run, items, scalar(at)), item))
    return scalar(run.branch(f.EQUAL(length_of(found), ZERO), lambda: Known(-1), lambda: item_at(run, found, ZERO)))


def has_item(run: Run, items: Sequence, item: Symbol) -> Expression:
    if not isinstance(items, tuple) and _probe(items, run.narrow(item)):
        return f.AT_MOST(ZERO, position_in(run, items, item))
    if not isinstance(items, tuple):
        matches = run.flat_map(items, lambda other: _one_if(run, same(run, other, item)))
        return negate(f.EQUAL(length_of(matches), ZERO))
    found: Expression = FALSE
    for other in reversed(items):
        found = either(same(run, other, item), found)
    return found


def _one_if(run: Run, condition: Expression) -> Expression:
    run.keep(condition)
    return as_column(run, (NONE,))


@method(SEQUENCES, "__contains__")
def contains(run: Run, sequence: Symbol, item: Symbol) -> Symbol:
    record = as_record(sequence)
    if isinstance(record, Record) and record.names:
        return has_item(run, tuple(map(Known, record.names)), item)
    if isinstance(sequence, Known):
        return is_among(run, sequence.value, item)
    return has_item(run, items_of(run, sequence), item)


@method((ResultIterable, GeneratorType), "__contains__", raw=True)
def yields_item(run: Run, iterable: Symbol, item: Symbol) -> Symbol:
    return consume(run, iterable, lambda items: has_item(run, items, item))


@method(SEQUENCES, "count")
def count(run: Run, sequence: Symbol, item: Symbol, /) -> Symbol:
    column = as_column(run, items_of(run, sequence))
    return length_of(run.flat_map(column, lambda other: _one_if(run, same(run, other, item))))


@method(SEQUENCES, "index")
def position_of(run: Run, sequence: Symbol, item: Symbol, /) -> Symbol:
    column = as_column(run, items_of(run, sequence))
    if column.shape.children[0] is NOTHING:
        run.throw(ValueError)
    found = position_in(run, column, item)
    run.raise_if(f.LESS(found, ZERO), ValueError)
    return found


@method(list, "append", raw=True)
def append(run: Run, target: Symbol, item: Symbol, /) -> Symbol:
    extend(run, target, (item,))
    return NONE


@method(list, "extend", raw=True)
def extend_list(run: Run, target: Symbol, iterable: Symbol, /) -> Symbol:
    first_read = len(run.reads)

    def add(items: Sequence) -> Symbol:
        if target in run.reads[first_read + 1 :] and type_of(iterable) not in SEQUENCES:
            raise Declined("it changes what it is iterating over")
        extend(run, target, items)
        return NONE

    return consume(run, iterable, add)


def change(run: Run, target: Symbol, function: Callable[..., Symbol], *arguments: Symbol) -> Symbol:
    """Replaces what a list or dict holds with `function(contents, *arguments)`."""
    ref = run.changeable(target)
    contents = run.cases(lambda old, *given: function(as_record(old), *given), ref, *arguments)
    run.write(ref, contents)
    return NONE


def _splice(run: Run, old: Symbol, index: Symbol, new: tuple[Symbol, ...]) -> Symbol:
    """The contents with the item at an index replaced by others."""
    if is_slice(index):
        raise Declined("assigning to a slice has no kernel")
    items = items_of(run, old)
    get_item(run, old, index)
    at = operate(run, "%", index, count_items(run, old))
    before = join_contents(run, as_contents(cut(run, items, NONE, at, NONE)), new)
    return join_contents(run, before, cut(run, items, operate(run, "+", at, Known(1)), NONE, NONE))


@method(list, "__setitem__", raw=True)
def set_item(run: Run, target: Symbol, index: Symbol, value: Symbol) -> Symbol:
    return change(run, target, lambda old, at: _splice(run, old, at, (value,)), index)


@method(list, "__delitem__", raw=True)
def delete_item(run: Run, target: Symbol, index: Symbol) -> Symbol:
    return change(run, target, lambda old, at: _splice(run, old, at, ()), index)


@method(list, "pop", raw=True)
def pop(run: Run, target: Symbol, index: Symbol | None = None, /) -> Symbol:
    item = call_method(run, target, "__getitem__", index or Known(-1))
    delete_item(run, target, index or Known(-1))
    return item


@method(list, "remove", raw=True)
def remove(run: Run, target: Symbol, item: Symbol, /) -> Symbol:
    return delete_item(run, target, call_method(run, target, "index", item))


@method(list, "insert", raw=True)
def insert(run: Run, target: Symbol, index: Symbol, value: Symbol, /) -> Symbol:
    def inserted(old: Symbol, at: Symbol) -> Symbol:
        as_int(run, at)
        items = items_of(run, old)
        before = join_contents(run, as_contents(cut(run, items, NONE, at, NONE)), (value,))
        return join_contents(run, before, cut(run, items, at, NONE, NONE))

    return change(run, target, inserted, index)


@method(list, "reverse", raw=True)
def reverse(run: Run, target: Symbol) -> Symbol:
    return change(run, target, lambda old: as_contents(backwards(run, items_of(run, old))))


@method(list, "sort", raw=True)
def sort(run: Run, target: Symbol, *, key: Symbol = NONE, reverse: Symbol = NO) -> Symbol:
    ordered = call(run, Known(sorted), run.changeable(target), key=key, reverse=reverse)
    assert isinstance(ordered, Ref)
    run.write(run.changeable(target), run.read(ordered))
    return NONE


def _fields(run: Run, value: Symbol) -> dict[str, Symbol]:
    record = contents_of(run, value)
    if not isinstance(record, Record):
        raise Declined(f"the fields of {describe(value)} are not known")
    return dict(zip(record.names or record.python_type._fields, record.parts, strict=True))  # type: ignore[attr-defined]


@method(tuple, "_asdict", "asDict", fold=False)
def as_dict(run: Run, record: Symbol) -> Symbol:
    if not hasattr(type_of(record), "_fields") and "_columnar_form" not in type_of(record).__dict__:
        run.throw(AttributeError)
    fields = _fields(run, record)
    return run.new(Record(dict, tuple(fields.values()), tuple(fields)))


@method(tuple, "_replace", raw=True)
def replace_fields(run: Run, record: Symbol, /, **changes: Symbol) -> Symbol:
    if not changes.keys() <= set(getattr(type_of(record), "_fields", ())) or not changes:
        run.fail()
    return Record(type_of(record), tuple((_fields(run, record) | changes).values()))
