"""Sets. One that was filled item by item is iterated in CPython's order; no other is iterated where order shows."""

from spark_core._kernels.hashing import hashes_natively
from spark_core.columnar import Kind, Shape
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import field, negate
from spark_core.expressions.tree import NOTHING, Expression

from ..calls import call_method, operate, truth
from ..columns import list_expression, materialize
from ..declined import Declined
from ..merging import keeps_order
from ..run import Run
from ..sequences import Sequence, as_column, as_contents, consume, extend, filter_items, join_contents, length_of
from ..table import compiles, method, operation
from ..values import NONE, Items, Known, Record, Symbol, type_of
from .lists import NO_ITEMS, change, has_item, items_of
from .lookups import is_among

SETS = (set, frozenset)


def require_hashable(run: Run, items: Expression) -> Expression:
    items = materialize(run, Items(list, items))
    if not hashes_natively(items.shape.children[0]):
        raise Declined(f"a set of {items.shape.children[0]} has no kernel")
    return items


def tally(run: Run, items: Expression) -> tuple[Expression, Expression]:
    """The different items, in first-seen order, and how often each occurs."""
    counted = run.compute(f.LIST_TALLY, require_hashable(run, items))
    return field(counted, 0), field(counted, 1)


def distinct(run: Run, members: Symbol) -> Expression:
    items = list_expression(run, members)
    return items if isinstance(members, Known) else tally(run, items)[0]


def _hashable(run: Run, items: Sequence) -> Sequence:
    require_hashable(
        run, as_column(run, items) if not isinstance(items, tuple) or not items else as_column(run, items[:1])
    )
    for item in items[1:] if isinstance(items, tuple) else ():
        require_hashable(run, as_column(run, (item,)))
    return items


def _contents(run: Run, kind: type, iterable: Symbol) -> Symbol:
    """CPython sizes a set at once if it comes from another set or a dict, which gives another order."""
    if isinstance(iterable, Known) and type_of(iterable) in (*SETS, list, tuple) and len(iterable.value) > 8:
        try:
            return Known(kind(iterable.value))
        except TypeError:
            run.throw(TypeError)
    if type_of(iterable) in (*SETS, dict):
        return consume(
            run, iterable, lambda items: Items(kind, require_hashable(run, as_column(run, items)), False), False
        )
    return consume(run, iterable, lambda items: as_contents(_hashable(run, items), kind))


@compiles(set, raw=True)
@method(set, "copy", raw=True)
def to_set(run: Run, iterable: Symbol = NO_ITEMS, /) -> Symbol:
    return run.new(run.cases(lambda one: _contents(run, set, one), iterable, read=False), set)


@compiles(frozenset, raw=True)
def to_frozen_set(run: Run, iterable: Symbol = NO_ITEMS, /) -> Symbol:
    return run.cases(lambda one: _contents(run, frozenset, one), iterable, read=False)


@method(SETS, "members")
def in_any_order(run: Run, members: Symbol) -> Symbol:
    return Items(list, distinct(run, members))


def _has_stable_hash(shape: Shape) -> bool:
    return shape.kind not in (Kind.NONE, Kind.OPTIONAL) and all(map(_has_stable_hash, shape.children))


@method(SETS, "__iter__")
def in_order(run: Run, members: Symbol) -> Symbol:
    items = distinct(run, members)
    shape = items.shape.children[0]
    if not keeps_order(members) or not _has_stable_hash(shape):
        raise Declined("it depends on the order of a set that was not filled item by item, or that holds None")
    run.needs_seed = True
    return Items(list, items if shape is NOTHING else run.compute(py.LIST_SET_ORDER, items, constants=(shape,)))


@method(SETS, "__len__")
def length(run: Run, members: Symbol) -> Symbol:
    return Known(len(members.value)) if isinstance(members, Known) else length_of(distinct(run, members))


@method(SETS, "__contains__")
def contains(run: Run, members: Symbol, item: Symbol) -> Symbol:
    if isinstance(members, Known):
        return is_among(run, members.value, item)
    _hashable(run, (item,))
    return has_item(run, items_of(run, members), item)


@method(set, "add", raw=True)
def add(run: Run, target: Symbol, item: Symbol, /) -> Symbol:
    extend(run, target, _hashable(run, (item,)))
    return NONE


def _union(run: Run, kind: type, a: Symbol, b: Symbol) -> Symbol:
    if isinstance(b, Known) and isinstance(a, Record) and not a.parts:  # a display of constants
        return Known(kind(b.value))
    joined = join_contents(run, a, list_expression(run, b))
    return Items(kind, list_expression(run, joined), False)


@method(set, "update", raw=True)
def update(run: Run, target: Symbol, iterable: Symbol, /) -> Symbol:
    def add_all(source: Symbol) -> Symbol:
        if type_of(source) in SETS:
            return change(run, target, lambda old, new: _union(run, set, old, new), source)
        return change(run, target, lambda old, new: _union(run, set, old, new), _contents(run, set, source))

    return run.cases(add_all, iterable, read=False)


def _shared(run: Run, a: Symbol, b: Symbol, is_wanted: bool) -> Expression:
    def test(item: Symbol) -> Expression:
        found = truth(run, call_method(run, b, "__contains__", item))
        return found if is_wanted else negate(found)

    return filter_items(run, list_expression(run, a), test)


@operation("& | -", SETS, SETS)
def combine(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    kind = type_of(a)
    if sign == "&" and list_expression(run, a).shape is not list_expression(run, b).shape:
        raise Declined("an intersection of sets of different types has no kernel")
    if sign == "&" and isinstance(a, Known):
        a, b = b, a
    result = _union(run, kind, a, b) if sign == "|" else Items(kind, _shared(run, a, b, sign == "&"), False)
    return run.new(result) if kind is set else result


@operation("<= >= == !=", SETS, SETS)
def compare(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    sides = [(a, b)] if sign == "<=" else [(b, a)] if sign == ">=" else [(a, b), (b, a)]
    extra = [length_of(_shared(run, x, y, False)) for x, y in sides]
    return operate(run, "!=" if sign == "!=" else "==", f.INT_OR(extra[0], extra[-1]), Known(0))


for _name, _sign in (
    ("intersection", "&"),
    ("union", "|"),
    ("difference", "-"),
    ("issubset", "<="),
    ("issuperset", ">="),
):
    method(SETS, _name, raw=True)(lambda run, a, b, /, *, _s=_sign: operate(run, _s, a, to_set(run, b)))


@method(SETS, "isdisjoint", raw=True)
def is_disjoint(run: Run, a: Symbol, b: Symbol, /) -> Symbol:
    shared = run.cases(lambda x, y: length_of(_shared(run, y, x, True)), a, to_set(run, b))
    return operate(run, "==", shared, Known(0))
