"""What each instruction does to the current state. Branching replaces that state, so it is never held on to."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from types import CellType, ModuleType
from typing import TYPE_CHECKING, Any

from spark_core.expressions import builders
from spark_core.expressions.tree import BOOL, TRUE, Expression

from . import calls, loops, sequences
from .declined import DeadEnd, Declined
from .deferred import Undecided
from .spreading import call_with_list
from .table import LIBRARIES
from .values import (
    NONE,
    NULL,
    SCALAR_TYPES,
    UNBOUND,
    Choice,
    Closure,
    Known,
    NoneType,
    Opaque,
    Parts,
    Record,
    Ref,
    Symbol,
    Value,
    describe,
    known,
    scalar,
    type_of,
)

if TYPE_CHECKING:
    from .bytecode import Block
    from .frames import Frame
    from .run import Run

IN_PLACE_METHODS: dict[tuple[type, str], str] = {(list, "+"): "extend", (set, "|"): "update", (dict, "|"): "update"}
NO_FIELDS = Record(tuple, ())


def _push(frame: Frame, value: Symbol) -> None:
    frame.run.state.stack.append(value)


def _pop(frame: Frame) -> Symbol:
    return frame.run.state.stack.pop()


def _pop_many(frame: Frame, count: int) -> tuple[Symbol, ...]:
    stack = frame.run.state.stack
    values = tuple(stack[len(stack) - count :])
    del stack[len(stack) - count :]
    return values


def refuse(frame: Frame, reason: str) -> None:
    raise Declined(reason)


# The stack and variables


def constant(frame: Frame, value: Any) -> None:
    _push(frame, Known(value))


def null(frame: Frame, _: int) -> None:
    _push(frame, NULL)


def pop(frame: Frame, _: int) -> None:
    _pop(frame)


def copy(frame: Frame, depth: int) -> None:
    _push(frame, frame.run.state.stack[-depth])


def swap(frame: Frame, depth: int) -> None:
    stack = frame.run.state.stack
    stack[-1], stack[-depth] = stack[-depth], stack[-1]


def _bound(run: Run, value: Symbol) -> Symbol:
    value = run.narrow(value)
    if value is UNBOUND:
        raise Declined("it may read a variable before assigning it")
    if isinstance(value, Choice) and any(option.value is UNBOUND for option in value.alternatives):
        return run.cases(lambda option: run.fail() if option is UNBOUND else option, value, read=False)
    return value


def load(frame: Frame, slot: int) -> None:
    value = frame.run.state.variables[slot]
    _push(frame, _bound(frame.run, value) if value is UNBOUND or type(value) is Choice else value)


def store(frame: Frame, slot: int) -> None:
    if slot in frame.growing:
        frame.growing[slot].assign(_pop(frame))
    else:
        state = frame.run.state
        state.variables[slot] = state.stack.pop()


def delete(frame: Frame, slot: int) -> None:
    _bound(frame.run, frame.run.state.variables[slot])
    frame.run.state.variables[slot] = UNBOUND


def save(frame: Frame, slot: int) -> None:
    state = frame.run.state
    state.stack.append(state.variables[slot])
    state.variables[slot] = UNBOUND


def make_cell(frame: Frame, slot: int) -> None:
    frame.run.state.variables[slot] = frame.run.new(frame.run.state.variables[slot], CellType)


def load_cell(frame: Frame, slot: int) -> None:
    run, cell = frame.run, frame.run.state.variables[slot]
    if isinstance(cell, Ref):
        return _push(frame, _bound(run, run.read(cell)))
    captured = known(cell, "a variable of an outer function")
    run.captured.cells.append(captured)
    try:
        _push(frame, run.capture(captured.cell_contents))
    except ValueError:
        raise Declined("it reads a variable of an outer function that has no value") from None


def store_cell(frame: Frame, slot: int) -> None:
    cell = frame.run.state.variables[slot]
    if not isinstance(cell, Ref):
        raise Declined("it assigns to a variable that it has captured")
    frame.run.write(cell, _pop(frame))


def load_global(frame: Frame, name: str) -> None:
    frame.run.captured.globals.append((frame.namespace, name))
    namespace = frame.namespace if name in frame.namespace else builtins.__dict__
    if name not in namespace:
        raise Declined(f"the name {name} is not defined")
    _push(frame, frame.run.capture(namespace[name]))


def import_name(frame: Frame, name: str) -> None:
    level, members = (known(value, "an import") for value in _pop_many(frame, 2))
    if level or (name not in LIBRARIES and name not in sys.modules):
        raise Declined(f"it imports {name}")
    _push(frame, frame.run.capture(__import__(name, fromlist=members)))


def import_from(frame: Frame, name: str) -> None:
    module: ModuleType = known(frame.run.state.stack[-1], "a module")
    _push(frame, calls.get_attribute(frame.run, Known(module), name))


# Operators


def unary(frame: Frame, name: str) -> None:
    _push(frame, calls.call_method(frame.run, _pop(frame), name))


def binary(frame: Frame, sign: str) -> None:
    _push(frame, calls.operate(frame.run, sign, *_pop_many(frame, 2)))


compare = binary


def in_place(frame: Frame, sign: str) -> None:
    run, (left, right) = frame.run, _pop_many(frame, 2)

    def apply(target: Symbol) -> Symbol:
        kind = type_of(target)
        if (kind, sign) in IN_PLACE_METHODS:
            calls.call_method(run, target, IN_PLACE_METHODS[kind, sign], right)
            return target
        if hasattr(kind, f"__i{calls.OPERATORS[sign].__name__.rstrip('_')}__"):
            raise Declined(f"`{sign}=` on {describe(target)} has no kernel")
        return calls.operate(run, sign, target, right)

    _push(frame, run.cases(apply, left, read=False))


def to_bool(frame: Frame, _: int) -> None:
    _push(frame, calls.truth(frame.run, _pop(frame)))


def negate(frame: Frame, _: int) -> None:
    _push(frame, builders.negate(calls.truth(frame.run, _pop(frame))))


def _test(frame: Frame, result: Symbol, is_negated: int) -> None:
    condition = scalar(result, BOOL)
    _push(frame, builders.negate(condition) if is_negated else condition)


def identical(frame: Frame, is_negated: int) -> None:
    run = frame.run

    def test(a: Symbol, b: Symbol) -> Symbol:
        x, y = type_of(a), type_of(b)
        for value, other in ((a, b), (b, a)):
            if calls.find_method(type_of(value), "is"):  # for a library's value that may be None or a bool
                return calls.call_method(run, value, "is", other)
        if Opaque not in (x, y):
            if x is not y or x is NoneType:
                return Known(x is y)
            if x is bool:
                return calls.operate(run, "==", a, b)
            if isinstance(a, Known) and isinstance(b, Known) and x not in SCALAR_TYPES:
                return Known(a.value is b.value)
        elif NoneType in (x, y):
            return calls.call_method(run, a if x is Opaque else b, "is None")
        raise Declined(f"it applies `is` to {describe(a)} and {describe(b)}")

    _test(frame, run.cases(test, *_pop_many(frame, 2), read=False), is_negated)


def contains(frame: Frame, is_negated: int) -> None:
    item, container = _pop_many(frame, 2)
    found = calls.call_method(frame.run, container, "__contains__", item)
    if isinstance(found, Undecided):
        found.is_negated = bool(is_negated)
        _push(frame, found)
    else:
        _test(frame, calls.truth(frame.run, found), is_negated)


def attribute(frame: Frame, name: str) -> None:
    _push(frame, calls.get_attribute(frame.run, _pop(frame), name))


def subscript(frame: Frame, _: int) -> None:
    container, index = _pop_many(frame, 2)
    _push(frame, calls.call_method(frame.run, container, "__getitem__", index))


def store_subscript(frame: Frame, _: int) -> None:
    value, container, index = _pop_many(frame, 3)
    calls.call_method(frame.run, container, "__setitem__", index, value)


def delete_subscript(frame: Frame, _: int) -> None:
    container, index = _pop_many(frame, 2)
    calls.call_method(frame.run, container, "__delitem__", index)


def format(frame: Frame, how: tuple[Callable[[Any], str] | None, bool]) -> None:
    conversion, has_spec = how
    spec = _pop(frame) if has_spec else Known("")
    value = calls.call(frame.run, Known(conversion), _pop(frame)) if conversion else _pop(frame)
    _push(frame, calls.call(frame.run, Known(builtins.format), value, spec))


# Containers


def build_tuple(frame: Frame, count: int) -> None:
    _push(frame, Record(tuple, _pop_many(frame, count)))


def build_list(frame: Frame, count: int) -> None:
    _push(frame, frame.run.new(Record(list, _pop_many(frame, count))))


def build_set(frame: Frame, count: int) -> None:
    _push(frame, calls.call(frame.run, Known(set), Record(tuple, _pop_many(frame, count))))


def build_dict(frame: Frame, count: int) -> None:
    values = _pop_many(frame, 2 * count)
    pairs = tuple([Record(tuple, values[at : at + 2]) for at in range(0, len(values), 2)])
    _push(frame, calls.call(frame.run, Known(dict), Record(tuple, pairs)))


def build_keyed_dict(frame: Frame, count: int) -> None:
    fields = dict(zip(known(_pop(frame), "a key"), _pop_many(frame, count), strict=True))
    _push(frame, frame.run.new(Record(dict, tuple(fields.values()), tuple(fields))))


def build_string(frame: Frame, count: int) -> None:
    _push(frame, calls.call_method(frame.run, Known(""), "join", Record(tuple, _pop_many(frame, count))))


def build_slice(frame: Frame, count: int) -> None:
    _push(frame, Parts(slice, *_pop_many(frame, count), *[NONE] * (3 - count)))


def list_to_tuple(frame: Frame, _: int) -> None:
    _push(frame, calls.call(frame.run, Known(tuple), _pop(frame)))


def add_to(frame: Frame, how: tuple[str, int, int]) -> None:
    name, count, depth = how
    arguments = _pop_many(frame, count)
    calls.call_method(frame.run, frame.run.state.stack[-depth], name, *arguments)


def _unpack(frame: Frame, before: int, after: int | None) -> None:
    unpacked = sequences.unpack(frame.run, _pop(frame), before, after)
    assert isinstance(unpacked, Record)
    frame.run.state.stack += reversed(unpacked.parts)


def unpack(frame: Frame, count: int) -> None:
    _unpack(frame, count, None)


def unpack_starred(frame: Frame, counts: int) -> None:
    _unpack(frame, counts & 255, counts >> 8)


# Calls


def call(frame: Frame, how: tuple[int, tuple[str, ...]]) -> None:
    count, names = how
    function, *arguments = (value for value in _pop_many(frame, count + 2) if value is not NULL)
    split = len(arguments) - len(names)
    keywords = dict(zip(names, arguments[split:], strict=True))
    _push(frame, calls.call(frame.run, function, *arguments[:split], **keywords))


def call_with_names(frame: Frame, count: int) -> None:
    call(frame, (count, known(_pop(frame), "a keyword")))


def call_unpacked(frame: Frame, flags: int) -> None:
    run = frame.run
    named = calls.contents_of(run, _pop(frame)) if flags & 1 else Record(dict, ())
    function, arguments = (value for value in _pop_many(frame, 3) if value is not NULL)
    if not isinstance(named, Record):
        raise Declined("the keywords of a call are not the same in every row")
    keywords = dict(zip(named.names, named.parts, strict=True))
    if isinstance(function, Known) and sequences.has_fixed_fields(function.value) and not keywords:
        _push(frame, sequences.make_record(run, function.value, arguments))
        return
    if isinstance(function, Known) and calls.is_row_maker(function.value) and not keywords:
        arguments = sequences.unpack(run, arguments, len(function.value), error=None)

    def spread(items: sequences.Sequence) -> Symbol:
        if isinstance(items, tuple):
            return calls.call(run, function, *items, **keywords)
        return call_with_list(run, function, items, keywords)

    _push(frame, sequences.consume(run, arguments, spread))


def make_function(frame: Frame, _: int) -> None:
    _push(frame, Closure(known(_pop(frame), "code"), frame.namespace, (NO_FIELDS, Record(dict, ()), NO_FIELDS)))


def set_function_attribute(frame: Frame, flag: int) -> None:
    value, function = _pop_many(frame, 2)
    assert isinstance(function, Value)
    parts = [value if flag == own else part for own, part in zip((1, 2, 8), function.parts, strict=True)]
    _push(frame, function.with_parts(tuple(parts)))


# Control


def jump(frame: Frame, target: Block) -> None:
    frame.send(frame.run.state, target)


def _jump_where(frame: Frame, condition: Expression, target: Block) -> None:
    if frame.run.state.path.decide(condition):
        frame.send(frame.run.state, target)
        raise DeadEnd
    if jumping := frame.run.split_off(condition):
        frame.send(jumping, target)


def jump_if(frame: Frame, target: Block, truth: bool = True) -> None:
    value, following = _pop(frame), frame.block.following
    if isinstance(value, Undecided) and following:
        frame.run_both_arms(value, *((following, target) if truth == value.is_negated else (target, following)))
    condition = calls.truth(frame.run, value)
    _jump_where(frame, condition if truth else builders.negate(condition), target)


def jump_unless(frame: Frame, target: Block) -> None:
    jump_if(frame, target, False)


def start_iteration(frame: Frame, _: int) -> None:
    def check(iterable: Symbol) -> Symbol:
        if type_of(iterable) in (NoneType, bool, int, float):
            frame.run.throw(TypeError)
        if type_of(iterable) is Opaque:
            raise Declined(f"it iterates over {describe(iterable)}")
        return iterable

    _push(frame, frame.run.cases(check, _pop(frame), read=False))


def next_item(frame: Frame, target: Block) -> None:
    cursor = _pop(frame)
    assert isinstance(cursor, loops.Cursor)
    if (has_more := cursor.has_more(cursor.parts[0])) is not TRUE:
        _jump_where(frame, builders.negate(has_more), target)
    item, following = cursor.take(cursor.parts[0])
    frame.run.state.stack += (cursor.with_parts((following,)), item)


def leave(frame: Frame, _: int) -> None:
    frame.leave(_pop(frame))


def _yield(frame: Frame, items: sequences.Sequence) -> Symbol:
    assert frame.output is not None
    sequences.seal(frame.run, sequences.as_contents(items))  # the consumer sees them before any later change
    sequences.extend(frame.run, frame.output, items)
    return NONE


def produce(frame: Frame, _: int) -> None:
    _push(frame, _yield(frame, (_pop(frame),)))


def produce_all(frame: Frame, _: int) -> None:
    _push(frame, sequences.consume(frame.run, _pop_many(frame, 2)[0], lambda items: _yield(frame, items)))


# Exceptions


def throw(frame: Frame, count: int) -> None:
    error = _pop(frame) if count == 1 else NONE
    if isinstance(error, Known) and calls.is_plain_exception(error.value):
        frame.run.throw(error.value)
    if isinstance(error, Parts) and issubclass(error.python_type, Exception):
        frame.run.throw(error)
    frame.run.fail()


def rethrow(frame: Frame, _: int) -> None:
    frame.run.throw(_pop(frame))


def enter_handler(frame: Frame, _: int) -> None:
    frame.run.state.stack.insert(-1, NONE)  # in place of the exception that was being handled


def match_exception(frame: Frame, _: int) -> None:
    caught = known(_pop(frame), "the class in an `except` clause")
    if not all(isinstance(kind, type) for kind in (caught if isinstance(caught, tuple) else (caught,))):
        raise Declined("an `except` clause names something other than a class")
    error = frame.run.state.stack[-1]
    _push(frame, frame.run.cases(lambda raised: Known(issubclass(type_of(raised), caught)), error))
