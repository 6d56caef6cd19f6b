"""Dicts made in a row, whose keys differ between rows.

A loop that fills one never looks into it. Each round only notes its changes, and after the loop those are grouped by
key and folded. So a round may use a key's old value only to add to it, and test for a key only to choose a change.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, NoReturn

from spark_core.columnar import Kind
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import NO_ITEMS, NO_VALUE, field, integer
from spark_core.expressions.tree import FALSE, FLOAT, INT, NOTHING, TRUE, Expression, ListOf, Struct

from ..calls import call_method, operate, refuse_operands
from ..columns import list_expression, materialize
from ..declined import Declined
from ..deferred import OpenDict, Undecided, Unprepared
from ..run import Run
from ..sequences import as_column, item_at, join_contents, length_of, map_items
from ..table import method, operation
from ..values import EMPTY, NONE, Items, Known, Opaque, Record, Ref, Symbol, Unreadable, Value, is_none, scalar, type_of
from .lists import END, position_in
from .numbers import NUMBERS, ONE, ZERO, as_float, as_int
from .sets import require_hashable

ASSIGN, ADD, APPEND = "assigns to", "adds to", "appends to"
STORED = Unreadable("it uses a list after putting it in a dict that it fills")
UNKNOWN = "it reads a dict in the loop that fills it"


class Table(OpenDict):
    """Its parts: the list of keys, and that of their values. `factory` is that of a defaultdict."""

    def __init__(
        self, run: Run, kind: type, keys: Expression = NO_ITEMS, values: Expression = NO_ITEMS, factory: Any = None
    ) -> None:
        self.run, self.python_type, self.parts, self.factory = run, kind, (keys, values), factory

    def key(self) -> Hashable:
        return Table, self.python_type, self.parts[0].shape, self.parts[1].shape, self.factory

    @property
    def is_empty(self) -> bool:
        return self.parts[0].shape.children[0] is NOTHING

    def look_up(self, key: Symbol, otherwise: Callable[[], Symbol]) -> Symbol:
        if self.is_empty:
            return otherwise()
        at = position_in(self.run, self.parts[0], key)
        return self.run.branch(f.LESS(at, ZERO), otherwise, lambda: item_at(self.run, self.parts[1], at))

    def contains(self, key: Symbol) -> Symbol:
        return FALSE if self.is_empty else f.AT_MOST(ZERO, position_in(self.run, self.parts[0], key))

    def is_filled(self) -> Symbol:
        return f.LESS(ZERO, length_of(self.parts[0]))

    def view(self, name: str) -> Expression:
        run, (keys, values) = self.run, self.parts
        if name != "items" or self.is_empty:
            return values if name == "values" else keys

        def pair(at: Symbol) -> Symbol:
            return Record(tuple, (item_at(run, keys, scalar(at)), item_at(run, values, scalar(at))))

        return as_column(run, map_items(run, run.compute(f.LIST_COUNT_UP, length_of(keys)), pair))

    def assigned(self, key: Symbol, value: Symbol) -> Symbol:
        return self.updated(as_column(self.run, (Record(tuple, (key, value)),)))

    def updated(self, pairs: Expression) -> Table:
        run = self.run
        pairs = list_expression(run, join_contents(run, Items(list, self.view("items")), pairs))
        if pairs.shape.children[0] is NOTHING:
            return self
        keys, groups = _grouped(run, _column(run, pairs, 0), _column(run, pairs, 1))
        values = map_items(run, groups, lambda group: call_method(run, group, "__getitem__", Known(-1)))
        return self.with_parts((keys, as_column(run, values)))

    def fields(self) -> dict[str, Symbol]:
        raise Declined("it needs a dict with fixed keys, and has one whose keys differ between rows")

    def settle(self, run: Run) -> Symbol:
        raise Declined("a dict whose keys differ between rows cannot be kept in a column")


def _column(run: Run, records: Expression, position: int) -> Expression:
    return run.flat_map(records, lambda record: ListOf((materialize(run, _part(record, position)),)))


def _part(record: Any, position: int) -> Symbol:
    part: Symbol = record.parts[position]
    return part


def _grouped(run: Run, keys: Expression, values: Expression) -> tuple[Expression, Expression]:
    grouped = run.compute(f.LIST_GROUP, require_hashable(run, keys), values)
    return field(grouped, 0), field(grouped, 1)


class Change(NamedTuple):
    """What a round does to one key. `initial` and `update` are tuples of one value, or None."""

    key: Expression
    initial: Expression = NO_VALUE  # for a key that is new; without it, such a row fails
    update: Expression = NO_VALUE
    skips: Expression = FALSE  # whether a new key goes without the update


KEY, INITIAL, UPDATE, SKIPS = range(4)


class Filling(OpenDict):
    """A dict during the loop that fills it. Its part: the list of changes."""

    def __init__(self, table: Table) -> None:
        run = table.run
        self.run, self.table, self.python_type = run, table, table.python_type
        self.operations: set[str] = set()
        self.shares_lists = not table.is_empty
        earlier = run.flat_map(
            table.view("items"),
            lambda pair: ListOf((Struct(Change(materialize(run, _part(pair, 0)), self.boxed(_part(pair, 1)))),)),
        )
        self.parts = (run.new(EMPTY if earlier is NO_ITEMS else Items(list, earlier)),)

    def boxed(self, value: Symbol) -> Expression:
        return Struct((materialize(self.run, value),))

    def stored(self, value: Symbol) -> Expression:
        """The dict may append to a list only if nothing else can read it."""
        run = self.run
        is_own = isinstance(value, Ref) and value.birth > run.body.start and value not in run.state.sealed
        boxed = self.boxed(value)
        if isinstance(value, Ref) and is_own and len(value.aliases) == 1 and value.python_type is list:
            run.state.heap[value] = STORED
        elif boxed.shape.children[0].kind >= Kind.OBJECT:
            self.shares_lists = True
        return boxed

    def tail(self) -> Ref:
        """The changes of the current round."""
        if self.run.body.carried is None:
            raise Declined(UNKNOWN)
        return self.run.body.tails.setdefault(self.parts[0], Ref(list, EMPTY))

    def moment(self) -> tuple[Ref, Symbol]:
        return self.tail(), self.run.read(self.tail())

    def note(self, change: Change, earlier: Symbol | None = None) -> None:
        """Adds to the round's changes, or to what they were `earlier`."""
        run, tail = self.run, self.tail()
        run.writes.append(self.parts[0])
        run.write(tail, run.cases(lambda changes: join_contents(run, changes, (Struct(change),)), earlier or tail))

    def require_moment(self, moment: tuple[Ref, Symbol]) -> None:
        if self.moment() != moment:
            raise Declined(UNKNOWN)

    def old_value(self, key: Symbol, default: Symbol | None, inserts: bool) -> Old:
        if default is None and self.run.catcher:
            raise Declined(UNKNOWN)
        initial = NO_VALUE if default is None else self.stored(default) if inserts else self.boxed(default)
        change, earlier = Change(materialize(self.run, key), initial), self.moment()[1]
        if inserts:
            self.note(change)
        return Old(self, change, earlier, inserts)

    def assign(self, key: Symbol, value: Symbol) -> Symbol:
        if not isinstance(value, Old):
            self.operations.add(ASSIGN)
            name, boxed = materialize(self.run, key), self.stored(value)
            self.note(Change(name, boxed, boxed, TRUE))
        elif value.filling is self and value.change.key is materialize(self.run, key):
            value.commit(value.change)
        else:
            raise Declined(UNKNOWN)
        return NONE

    def contains(self, key: Symbol) -> Symbol:
        return Presence(self, materialize(self.run, key))

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Declined(UNKNOWN)

    look_up = is_filled = view = assigned = fields = settle = refuse

    def finished(self) -> Symbol:
        run = self.run
        changes = list_expression(run, run.read(self.parts[0]))
        if len(self.operations) > 1:
            raise Declined(f"one loop {' and '.join(sorted(self.operations))} the values of a dict")
        if APPEND in self.operations and self.shares_lists:
            raise Declined("it changes a list in a dict that may also be elsewhere")
        if changes.shape.children[0] is NOTHING:
            return self.table
        keys, groups = _grouped(run, _column(run, changes, KEY), changes)
        values = map_items(run, groups, lambda group: run.cases(self.folded, group))
        return self.table.with_parts((keys, as_column(run, values)))

    def folded(self, group: Symbol) -> Symbol:
        """A key's value after its changes."""
        run = self.run
        changes = list_expression(run, group)
        first = item_at(run, changes, ZERO)

        def unboxed(box: Symbol) -> Symbol:
            return run.fail() if is_none(box) else _part(box, 0)

        def update_of(change: Symbol) -> Expression:
            box = _part(change, UPDATE)
            run.keep(scalar(run.cases(lambda option: Known(not is_none(option)), box)))
            return ListOf((materialize(run, run.cases(unboxed, box)),))

        initial = run.cases(unboxed, _part(first, INITIAL))
        if is_none(_part(first, UPDATE)):
            return initial
        updates = run.flat_map(py.LIST_SLICE(changes, f.BOOL_TO_INT(scalar(_part(first, SKIPS))), END), update_of)
        is_untouched = f.EQUAL(length_of(updates), ZERO)
        if ASSIGN in self.operations:
            return run.branch(is_untouched, lambda: initial, lambda: item_at(run, updates, integer(-1)))
        if APPEND in self.operations:
            return operate(run, "+", initial, Items(list, updates))
        return run.cases(lambda start: _added(run, start, updates), initial)


def _added(run: Run, start: Symbol, updates: Expression) -> Symbol:
    shape = updates.shape.children[0]
    if shape is INT and type_of(start) is int:
        return operate(run, "+", start, run.compute(f.LIST_SUM_INTS, updates))
    if type_of(start) is str:
        return operate(run, "+", start, call_method(run, Known(""), "join", Items(list, updates)))
    if shape not in (INT, FLOAT) or type_of(start) not in (int, float):
        raise Declined("it adds to values of a dict that are not numbers or strings")
    if type_of(start) is int:
        run.fail_if(f.LESS(length_of(updates), ONE))
    numbers = as_column(run, map_items(run, updates, lambda update: as_float(run, update)))
    return run.compute(f.LIST_SUM_FLOATS, numbers, as_float(run, start))


class Old(Value):
    """A key's value in a dict that is being filled, perhaps with something added."""

    python_type = Opaque

    def __init__(self, filling: Filling, change: Change, earlier: Symbol, is_stored: bool) -> None:
        self.filling, self.change, self.earlier, self.is_stored = filling, change, earlier, is_stored
        self.moment = filling.moment()

    def commit(self, change: Change) -> None:
        self.filling.require_moment(self.moment)
        self.filling.note(change, self.earlier)

    def settle(self, run: Run) -> Symbol:
        raise Declined(UNKNOWN)


@operation("+ -", Opaque, object)
@operation("+", NUMBERS, Opaque)
def add_to_old(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    old, addend = (a, b) if isinstance(a, Old) else (b, a)
    if not isinstance(old, Old):
        refuse_operands(run, sign, a, b)
    if is_none(addend):
        run.fail()
    if old.change.update is not NO_VALUE or type_of(addend) not in ((*NUMBERS, str) if sign == "+" else NUMBERS):
        raise Declined(UNKNOWN)
    addend = as_int(run, addend) if type_of(addend) is bool else addend
    if sign == "-" and type_of(addend) is int:  # only this leaves -0.0 as it is
        run.fail_if(f.EQUAL(scalar(addend), ZERO))
    addend = call_method(run, addend, "__neg__") if sign == "-" else addend
    added = old.with_parts(())
    added.change, added.is_stored = old.change._replace(update=Struct((scalar(addend),))), False
    old.filling.operations.add(ADD)
    return added


@method(Opaque, "append", raw=True)
def append_to_old(run: Run, old: Symbol, item: Symbol, /) -> Symbol:
    if not isinstance(old, Old) or not old.is_stored:
        raise Declined("it appends to a value that is not known to be a list")
    old.filling.operations.add(APPEND)
    old.commit(old.change._replace(update=old.filling.boxed(item)))
    return NONE


class Presence(Undecided):
    """Whether a dict that is being filled has a key."""

    def __init__(self, filling: Filling, name: Expression) -> None:
        self.filling, self.name, self.moment = filling, name, filling.moment()

    def change_by(self, arm: Callable[[], None]) -> Change:
        run, tail = self.filling.run, self.filling.tail()
        mark, start = len(run.writes), next(Ref.clock)
        run.state.heap[tail] = EMPTY
        arm()
        changes = run.read(tail)
        written = {ref for ref in run.writes[mark:] if ref.birth < start} - {tail, self.filling.parts[0]}
        if written or not isinstance(changes, Record) or len(changes.parts) > 1:
            raise Declined(UNKNOWN)
        noted = changes.parts[0] if changes.parts else Struct(Change(self.name))
        if not isinstance(noted, Struct) or noted.fields[KEY] is not self.name:
            raise Declined(UNKNOWN)
        return Change(*noted.fields)

    def take_both(self, if_true: Callable[[], None], if_false: Callable[[], None]) -> None:
        filling = self.filling
        filling.require_moment(self.moment)
        present = self.change_by(if_true)
        operations = set(filling.operations)
        absent = self.change_by(if_false)
        filling.operations = operations
        if absent.skips is not TRUE:
            raise Declined(UNKNOWN)
        filling.note(Change(self.name, absent.initial, present.update, TRUE), self.moment[1])


def prepare(run: Run, target: Symbol, as_table: Callable[[Symbol], Table]) -> None:
    """Before a change to a dict. If it outlives the rounds of a loop, that loop is compiled again to fill it."""
    ref = run.changeable(target)
    if ref.birth < run.body.start and run.body.carried is not None:

        def start() -> None:
            contents = run.narrow(run.read(ref))
            run.write(ref, Filling(as_table(contents)))

        def finish() -> None:
            filling = run.read(ref)
            assert isinstance(filling, Filling)
            run.state.heap[ref] = filling.finished()

        raise Unprepared(ref, start, finish)
