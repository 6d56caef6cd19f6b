"""Comparisons, and tests of type."""

from functools import reduce

from spark_core.expressions import functions as f
from spark_core.expressions.builders import both, either, integer, negate, relabel
from spark_core.expressions.tree import BOOL, FLOAT, STR, Expression

from ..calls import PLAIN_TYPES, call, family, operate, refuse_operands, truth
from ..columns import list_expression
from ..declined import Declined
from ..run import Run
from ..sequences import filter_items, item_at
from ..table import compiles, method, operation
from ..values import (
    NO,
    SCALAR_TYPES,
    YES,
    Choice,
    Known,
    Opaque,
    Record,
    Symbol,
    as_record,
    describe,
    known,
    scalar,
    type_of,
)
from .numbers import INTEGERS, NUMBERS, as_float, as_int

COMPARISONS = "== != < <= > >="
EQUAL_ONLY_WITHIN_TYPE = PLAIN_TYPES | {set, frozenset, type}


def compare_cells(sign: str, a: Expression, b: Expression) -> Expression:
    if sign in ("==", "!="):
        return f.EQUAL(a, b) if sign == "==" else negate(f.EQUAL(a, b))
    return (f.AT_MOST if "=" in sign else f.LESS)(*((a, b) if sign[0] == "<" else (b, a)))


@operation(COMPARISONS, NUMBERS, NUMBERS)
def compare_numbers(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    if type_of(a) in INTEGERS and type_of(b) in INTEGERS:
        return compare_cells(sign, as_int(run, a), as_int(run, b))
    return compare_cells(sign, as_float(run, a, exactly=True), as_float(run, b, exactly=True))


@operation(COMPARISONS, object, object)
def compare_others(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    x, y = family(type_of(a)), family(type_of(b))
    if x is y and x in SCALAR_TYPES:
        return compare_cells(sign, scalar(a), scalar(b))
    if sign not in ("==", "!=") or x not in EQUAL_ONLY_WITHIN_TYPE or y not in EQUAL_ONLY_WITHIN_TYPE:
        refuse_operands(run, sign, a, b)
    if isinstance(a, Known) and isinstance(b, Known):
        return Known((a.value == b.value) == (sign == "=="))
    if x is y or {x, y} == {set, frozenset}:
        refuse_operands(run, sign, a, b)
    return Known(sign == "!=")


def same(run: Run, left: Symbol, right: Symbol) -> Expression:
    """Equality as containers test it. They take an object to equal itself, which matters for a NaN."""

    def test(a: Symbol, b: Symbol) -> Symbol:
        if type_of(a) is type_of(b) is float and not any(isinstance(x, Known) and x.value == x.value for x in (a, b)):
            x, y = scalar(a, FLOAT), scalar(b, FLOAT)
            run.fail_if(both(negate(f.EQUAL(x, x)), negate(f.EQUAL(y, y))))
        return truth(run, operate(run, "==", a, b))

    return scalar(run.cases(test, left, right), BOOL)


def _compare_fields(run: Run, sign: str, a: tuple[Symbol, ...], b: tuple[Symbol, ...]) -> Symbol:
    if not a or not b:
        return operate(run, sign, Known(len(a)), Known(len(b)))
    return run.branch(
        same(run, a[0], b[0]),
        lambda: _compare_fields(run, sign, a[1:], b[1:]),
        lambda: Known(sign == "!=") if sign in ("==", "!=") else operate(run, sign, a[0], b[0]),
    )


@operation(COMPARISONS, tuple, tuple)
@operation(COMPARISONS, list, list)
def compare_sequences(run: Run, sign: str, left: Symbol, right: Symbol) -> Symbol:
    a, b = as_record(left), as_record(right)
    if isinstance(a, Record) and isinstance(b, Record):
        return _compare_fields(run, sign, a.parts, b.parts)
    x, y = list_expression(run, a), list_expression(run, b)
    shared = scalar(call(run, Known(min), f.LIST_LENGTH(x), f.LIST_LENGTH(y)))

    def by_length() -> Symbol:
        return compare_cells(sign, f.LIST_LENGTH(x), f.LIST_LENGTH(y))

    def items_at(position: Symbol) -> tuple[Symbol, Symbol]:
        return item_at(run, x, scalar(position)), item_at(run, y, scalar(position))

    if any(isinstance(side, Record) and not side.parts for side in (a, b)):
        return by_length()
    differing = filter_items(run, f.LIST_COUNT_UP(shared), lambda at: negate(same(run, *items_at(at))))
    return run.branch(
        f.EQUAL(f.LIST_LENGTH(differing), integer(0)),
        by_length,
        lambda: (
            Known(sign == "!=")
            if sign in ("==", "!=")
            else operate(run, sign, *items_at(item_at(run, differing, integer(0))))
        ),
    )


@operation("== !=", dict, dict)
def compare_dicts(run: Run, sign: str, left: Symbol, right: Symbol) -> Symbol:
    a, b = as_record(left), as_record(right)
    for one, other in ((a, b), (b, a)):
        if isinstance(other, Record) and not other.parts:
            return negate(truth(run, one)) if sign == "==" else truth(run, one)
    if not (isinstance(a, Record) and isinstance(b, Record)):
        refuse_operands(run, sign, a, b)
    if set(a.names) != set(b.names):
        return Known(sign == "!=")
    return _compare_fields(run, sign, a.parts, tuple(b.parts[b.names.index(name)] for name in a.names))


@method(Opaque, "is None")
def is_encoded_none(run: Run, value: Symbol) -> Symbol:
    return f.EQUAL(f.STR_SIZE(relabel(scalar(value), STR)), integer(0))


def _class_of(value: Symbol) -> type:
    if not isinstance(value, Known) and family(type_of(value)) not in EQUAL_ONLY_WITHIN_TYPE:
        raise Declined(f"it asks for the type of {describe(value)}")
    return type_of(value)


@compiles(type, raw=True)
def type_of_value(run: Run, value: Symbol, /) -> Symbol:
    return run.cases(lambda option: Known(_class_of(option)), value, read=False)


@compiles(isinstance, raw=True)
def is_instance(run: Run, value: Symbol, classes: Symbol, /) -> Symbol:
    wanted = known(classes, "the class that `isinstance` tests for")
    if isinstance(choice := run.narrow(value), Choice):
        # Made of the alternatives' own flags, so that a branch on it knows which of them are left.
        flags: tuple[list[Expression], list[Expression]] = [], []
        for flag, option, _ in choice.alternatives:
            flags[issubclass(_class_of(option), wanted)].append(flag)
        if all(flags):
            return flags[True][0] if len(flags[True]) == 1 else negate(reduce(either, flags[False]))
    return run.cases(lambda option: YES if issubclass(_class_of(option), wanted) else NO, value, read=False)
