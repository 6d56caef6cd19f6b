"""The functions that take lambdas. A lambda's body runs on the items of all rows at once."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.datatypes import ArrayType, DataType, MapType
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import INT_AND, INT_XOR, LIST_CONCAT, LIST_COUNT_UP, LIST_LENGTH
from spark_core.expressions.python import LIST_ASCENDING
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FALSE, INT, TRUE, Expression, ListOf, Loop, Struct, Variable, Zeros

from ...terms import MAY_RAISE, SEPARATE, Apply, Attribute, Lambda, Operation, Term
from ...values import all_of, any_of, as_optional, is_present, map_items, only_where, present
from ..casts.rules import may_give_null
from ..coercion import coerce, mismatch, unexpected, wider_type, wrong_count
from ..failing import Fault, not_built, requiring
from ..kinds import is_alike, named
from ..nested import distinct_keys
from ..registry import Binder, Call, Display, as_written, function
from . import lists
from .arrays import check_order, element_type, zipped
from .maps import entry, made_map, map_at

Body = Callable[..., Expression]
_VARIABLE = "namedlambdavariable()"
_NO_ORDER = Fault(SparkRuntimeException, "COMPARATOR_RETURNS_NULL", "The comparator of array_sort gave NULL.")


class _Unbound:
    """A plain argument in a lambda's place."""

    arity = 0

    def __init__(self, body: Term) -> None:
        self.body = body

    def bind(self, *parameters: tuple[DataType, bool]) -> Lambda:
        return Lambda(tuple([Attribute("unused", *own) for own in parameters]), self.body)


def _display(name: str, texts: list[str]) -> str:
    *values, last = texts
    return as_written(name, [*values, last if last.startswith("lambdaf") else f"lambdafunction({last}, {_VARIABLE})"])


def _higher_order(
    names: str, values: int, lambdas: tuple[int, ...] = (1,), display: Display = _display
) -> Callable[[Binder], None]:
    def declare(compose: Binder) -> None:
        @function(*names.split(), display=display)
        def bind(call: Call) -> Term:
            call.lambdas = [*call.lambdas, *map(_Unbound, call.arguments[values:])]
            if len(call.arguments) < values or len(call.lambdas) not in lambdas:
                raise wrong_count(call, f"{values + lambdas[0]} (with its lambdas)")
            return compose(call)

    return declare


def _bound(call: Call, *parameters: tuple[DataType, bool], least: int | None = None, position: int = 0) -> Lambda:
    pending = call.lambdas[position]
    if 0 < pending.arity < (least or len(parameters)):
        words = f"The lambda of `{call.name}` needs {least or len(parameters)} arguments, not {pending.arity}."
        raise call.error(words, "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH")
    made = pending.bind(*parameters)
    if made.traits & SEPARATE:
        from ..randoms import drawing_for_items, has_only_draws

        if call.name not in ("transform", "filter") or not has_only_draws(made):
            raise not_built(f"this random value or user's function inside the lambda of `{call.name}`", call.place)
        return drawing_for_items(made, call.to("size", call.arguments[0]))
    return made


def _test(call: Call, made: Lambda) -> Lambda:
    if made.type not in (t.BOOLEAN, t.NULL):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", f"needs a lambda that gives a boolean, not {named(made.type)}")
    return made


def _items(call: Call, position: int = 0) -> tuple[Term, tuple[DataType, bool]]:
    items = call.arguments[position]
    if not isinstance(items.type, ArrayType):
        raise unexpected(call, position, ArrayType)
    return items, (items.type.elementType, items.type.containsNull)


def _each(term: Apply, items: Expression, expand: Body) -> Expression:
    """`expand` gives a list from an item and, if the lambda wants it, its position."""
    made = term.children[1]
    if isinstance(made, Lambda) and len(made.variables) < 2:
        return lists.flat_map(items, expand)
    return lists.flat_map(LIST_COUNT_UP(LIST_LENGTH(items)), lambda at: expand(lists.item_of(items, at), at))


def _lower_transform(term: Apply, items: Expression, body: Body) -> Expression:
    return _each(term, items, lambda *given: ListOf((as_optional(body(*given)),)))


def _lower_filter(term: Apply, items: Expression, body: Body) -> Expression:
    return _each(term, items, lambda *given: lists.only_if(present(body(*given)), given[0]))


_TRANSFORM, _FILTER = Operation("transform", _lower_transform), Operation("filter", _lower_filter)


@_higher_order("transform filter", 1)
def _transform(call: Call) -> Term:
    items, item = _items(call)
    made = _bound(call, item, (t.INTEGER, False), least=1)
    if call.name == "filter":
        return Apply(_FILTER, (items, _test(call, made)), items.type, nullable=items.nullable)
    return Apply(_TRANSFORM, (items, made), ArrayType(made.type, made.nullable), nullable=items.nullable)


def _folded(items: Expression, start: Expression, step: Body, goes_on: lists.Step = lambda _: TRUE) -> Expression:
    state, at = Variable(start.shape), Variable(INT)
    after, following = step(state, lists.item_of(items, at)), n.add(at, 1)
    again = all_of([n.is_less(following, LIST_LENGTH(items)), goes_on(after)])
    loop = Loop((state, at), (start, n.ZERO), (), again, (after, following), after, ())
    return choose(lists.has_items(items), field(loop, 0), start)


def _lower_exists(term: Apply, items: Expression, body: Body) -> Expression:
    """`forall` looks for an item that fails. The items after the one that settles it raise no error."""
    wanted = term.options

    def verdict(item: Expression) -> Expression:
        result = body(item)
        settles = present(result) if wanted else all_of([is_present(result), negate(present(result))])
        return Struct((settles, negate(is_present(result))))

    def step(state: Expression, item: Expression) -> Expression:
        return Struct((field(verdict(item), 0), any_of([field(state, 1), field(verdict(item), 1)])))

    if term.children[1].traits & MAY_RAISE:
        state = _folded(items, Struct((FALSE, FALSE)), step, lambda state: negate(field(state, 0)))
        is_settled, is_unknown = field(state, 0), field(state, 1)
    else:
        is_settled = lists.has_any(items, lambda item: field(verdict(item), 0))
        is_unknown = lists.has_any(items, lambda item: field(verdict(item), 1)) if term.children[1].nullable else FALSE
    return only_where(any_of([is_settled, negate(is_unknown)]), is_settled if wanted else negate(is_settled))


_EXISTS = Operation("exists", _lower_exists)


@_higher_order("exists forall", 1)
def _exists(call: Call) -> Term:
    items, item = _items(call)
    return Apply(_EXISTS, (items, _test(call, _bound(call, item))), t.BOOLEAN, options=call.name == "exists")


def _lower_reduce(_: Apply, items: Expression, start: Expression, merge: Body, finish: Body) -> Expression:
    state = _folded(present(items), as_optional(start), lambda state, item: as_optional(merge(state, item)))
    return only_where(is_present(items), finish(state))


_REDUCE = Operation("aggregate", _lower_reduce, strict=False)


def _display_reduce(name: str, texts: list[str]) -> str:
    return as_written(name, [*texts, f"lambdafunction({_VARIABLE}, {_VARIABLE})"][:4])


@_higher_order("aggregate reduce", 2, (1, 2), _display_reduce)
def _reduce(call: Call) -> Term:
    (items, item), start = _items(call), call.arguments[1]
    merge, state = _bound(call, (start.type, True), item), Attribute("state", start.type)
    if not is_alike(merge.type, start.type):
        words = f"starts from {named(start.type)}, so its lambda cannot give {named(merge.type)}"
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", words)
    finish = _bound(call, (start.type, True), position=1) if call.lambdas[1:] else Lambda((state,), state)
    return Apply(_REDUCE, (items, start, merge, finish), finish.type, nullable=items.nullable or finish.nullable)


_ZIP_WITH = Operation("zip_with", lambda _, left, right, body: zipped((left, right), body))


@_higher_order("zip_with", 2)
def _zip_with(call: Call) -> Term:
    left, right = _items(call)[0], _items(call, 1)[0]
    made = _bound(call, (element_type(left), True), (element_type(right), True))
    kind = ArrayType(made.type, made.nullable)
    return Apply(_ZIP_WITH, (left, right, made), kind, nullable=left.nullable or right.nullable)


def _lower_merge_sort(term: Apply, given: Expression, compare: Body) -> Expression:
    """Each round merges runs in pairs: an item finds by bisection how many of the other run come before it."""
    items, width, size = Variable(given.shape), Variable(INT), LIST_LENGTH(given)

    def new_position(at: Expression) -> Expression:
        own = INT_AND(at, n.subtract(0, width))
        other = INT_XOR(own, width)
        first, last, is_later = n.smaller(other, size), n.smaller(n.add(other, width), size), n.is_less(other, own)
        low, high = Variable(INT), Variable(INT)
        middle = n.SHIFT_RIGHT(n.add(low, high), n.ONE)
        earlier, later = (lists.item_of(items, pick(at, middle)) for pick in (n.smaller, n.larger))
        order = compare(later, earlier)
        order = requiring(is_present(order), present(order), _NO_ORDER.error(term.place, term.type))
        comes_first = choose(is_later, n.is_less(-1, order), n.is_less(order, 0))
        bounds = choose(comes_first, n.add(middle, 1), low), choose(comes_first, high, middle)
        search = Loop((low, high), (first, last), (), n.is_less(*bounds), bounds, bounds[0], ())
        before = choose(n.is_less(first, last), n.subtract(field(search, 0), first), n.ZERO)
        return n.add(n.add(n.smaller(own, other), n.subtract(at, own)), before)

    merged, wider = LIST_ASCENDING(items, lists.tabulated(size, new_position)), n.add(width, width)
    return field(Loop((items, width), (given, n.ONE), (), n.is_less(wider, size), (merged, wider), merged, ()), 0)


_SORT = Operation("array_sort", lambda term, items: lists.in_order(items, element_type(term), nulls_first=False))
_MERGE_SORT = Operation("array_sort", _lower_merge_sort)
_USUAL_ORDER = (
    "lambdafunction((IF(((x IS NULL) AND (x IS NULL)), 0, (IF((x IS NULL), 1, (IF((x IS NULL), -1, "
    "(IF((x < x), -1, (IF((x > x), 1, 0)))))))))), x, x)"
).replace("x", _VARIABLE)


@_higher_order("array_sort", 1, (0, 1), lambda name, texts: as_written(name, [*texts, _USUAL_ORDER][:2]))
def _sort(call: Call) -> Term:
    items, item = _items(call)
    if not call.lambdas:
        check_order(call, items.type)
        return Apply(_SORT, (items,), items.type)
    made = _bound(call, item, item)
    if made.type is not t.INTEGER:
        raise mismatch(call, "UNEXPECTED_RETURN_TYPE", f"needs a lambda that gives an INT, not {named(made.type)}")
    return Apply(
        _MERGE_SORT, (items, made), items.type, nullable=items.nullable, may_raise=made.nullable, place=call.place
    )


def _lower_keys(term: Apply, entries: Expression, body: Body) -> Expression:
    changed = map_items(entries, lambda pair: entry(term, body(field(pair, 0), field(pair, 1)), field(pair, 1)))
    return distinct_keys(term, changed, term.options)


def _lower_values(_: Apply, entries: Expression, body: Body) -> Expression:
    return map_items(entries, lambda pair: Struct((field(pair, 0), as_optional(body(field(pair, 0), field(pair, 1))))))


def _lower_map_filter(_: Apply, entries: Expression, body: Body) -> Expression:
    return lists.kept(entries, lambda pair: present(body(field(pair, 0), field(pair, 1))))


def _lower_map_zip(term: Apply, left: Expression, right: Expression, body: Body) -> Expression:
    assert isinstance(term.type, MapType)
    kind = term.type.keyType
    keys = [map_items(entries, lambda pair: field(pair, 0)) for entries in (left, right)]
    found = [lists.keys_of(own, kind) for own in keys]

    def joined(key: Expression) -> Expression:
        values = []
        for entries, among in zip((left, right), found, strict=True):
            at = lists.position_in(among, key, kind)
            value = field(lists.item_of(entries, at), 1)
            values.append(choose(n.is_less(-1, at), value, Zeros(value.shape)))
        return Struct((key, as_optional(body(key, *values))))

    return lists.at_hand(Struct(tuple(found)), map_items(lists.distinct(LIST_CONCAT(*keys), kind), joined))


_KEYS, _VALUES = Operation("transform_keys", _lower_keys), Operation("transform_values", _lower_values)
_MAP_FILTER, _MAP_ZIP = Operation("map_filter", _lower_map_filter), Operation("map_zip_with", _lower_map_zip)


@_higher_order("transform_keys transform_values map_filter", 1)
def _over_entries(call: Call) -> Term:
    entries, kind = map_at(call, 0)
    made = _bound(call, (kind.keyType, False), (kind.valueType, kind.valueContainsNull))
    if call.name == "transform_keys":
        return made_map(call, _KEYS, (entries, made), MapType(made.type, kind.valueType, kind.valueContainsNull))
    if call.name == "map_filter":
        return Apply(_MAP_FILTER, (entries, _test(call, made)), kind, nullable=entries.nullable)
    return Apply(_VALUES, (entries, made), MapType(kind.keyType, made.type, made.nullable), nullable=entries.nullable)


@_higher_order("map_zip_with", 2)
def _map_zip_with(call: Call) -> Term:
    (left, first), (right, second) = map_at(call, 0), map_at(call, 1)
    key = wider_type(first.keyType, second.keyType, call.settings)
    if key is None or any(may_give_null(kind.keyType, key) for kind in (first, second)):
        raise mismatch(call, "MAP_ZIP_WITH_DIFF_TYPES", f"cannot match the keys of {named(first)} and {named(second)}")
    left, right = (
        coerce(entries, MapType(key, kind.valueType, kind.valueContainsNull), call.settings, call.place)
        for entries, kind in ((left, first), (right, second))
    )
    made = _bound(call, (key, False), (first.valueType, True), (second.valueType, True))
    kind = MapType(key, made.type, made.nullable)
    return Apply(_MAP_ZIP, (left, right, made), kind, nullable=left.nullable or right.nullable)
