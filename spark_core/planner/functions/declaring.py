"""The short way to declare a function: its signature as data, over the function that lowers it.

@builtin("repeat", (STRING, INTEGER), STRING)
def _repeat(term, text, times): ...
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from spark_core.columnar import Batch, Indices, concat, optional, unpack
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.shapes import shape_for
from spark_core.errors.places import Place
from spark_core.expressions import compile_value
from spark_core.expressions.builders import field
from spark_core.expressions.sql.callbacks import by_batch, by_row
from spark_core.expressions.tree import Constant, Expression, Input

from ..terms import Apply, Attribute, Literal, Operation, Term
from ..values import all_of, as_optional, is_present, lower, only_where, present
from .coercion import Acceptable, check_count, expect, fixed, mismatch
from .kinds import Mode, mode_of
from .registry import Call, Display, as_written, function

Lowering = Callable[..., Expression]
L = TypeVar("L", bound=Lowering)
IN_ANSI = "in ANSI mode"  # for `raises`: otherwise the function gives null
AS_FIRST = "as its first argument"  # for `nullable`
_OPERATIONS: dict[str, Operation] = {}


class Fixed(NamedTuple):
    """A parameter that must be a constant. The term has it as a `Literal`."""

    kind: Acceptable
    least: int | None = None


class Prepared(NamedTuple):
    """A parameter such as a pattern, which lowering sees as a `Constant`. If it varies, each value is lowered apart."""

    kind: Acceptable | tuple[Acceptable, ...]


Parameter = Acceptable | Fixed | Prepared | tuple[Acceptable, ...]


def first_type(kind: DataType, *_: DataType) -> DataType:
    return kind


def titled(title: str | None = None, *defaults: str, first: int = 0) -> Display:
    """Under another name, and with the texts of the arguments from `first` on that were left out."""
    return lambda name, texts: as_written(title or name, [*texts, *defaults[max(len(texts) - first, 0) :]])


def infix(symbol: str | None = None) -> Display:
    return lambda name, texts: f"({f' {symbol or name} '.join(texts)})"


def _default_text(default: Literal) -> str:
    if isinstance(default.type, DecimalType):
        return f"{default.value:.{default.type.scale}f}"
    return str(default.value).lower() if isinstance(default.value, bool) else str(default.value)


def _argument(call: Call, position: int, parameter: Parameter) -> Term:
    if isinstance(parameter, Fixed):
        literal = fixed(call, position, parameter.kind)
        if None not in (parameter.least, literal.value) and literal.value < parameter.least:
            raise mismatch(call, "VALUE_OUT_OF_RANGE", f"needs at least {parameter.least} as argument {position + 1}")
        return literal
    if isinstance(parameter, Prepared):
        parameter = parameter.kind
    return expect(call, position, *parameter) if isinstance(parameter, tuple) else expect(call, position, parameter)


def builtin(
    names: str,
    parameters: Sequence[Parameter],
    result: DataType | Callable[..., DataType],
    *,
    defaults: Sequence[Literal] = (),
    least: int | None = None,
    repeats: bool = False,
    nullable: bool | str | None = None,
    raises: bool | str = False,
    strict: bool = True,
    tries: str = "",
    title: str | None = None,
    display: Display | None = None,
) -> Callable[[L], L]:
    """Declares a function under each of `names`, separated by spaces. It decorates `lower(term, *values)`.

    A parameter is a type, a class of types or a tuple of those, to which its argument is cast implicitly. `defaults`
    are for the last ones; with `least`, the last ones may be left out altogether; with `repeats`, the very last may
    come any number of times. `result` is a type, or finds it from the arguments' types. The term's options are a
    `Mode`. It is nullable if an argument is, or if it gives null in place of an error, unless `nullable` is set.
    `tries` names a twin that always gives null in place of an error (see `failing.checked`).
    """
    required = len(parameters) - len(defaults)
    prepared = tuple(position for position, kind in enumerate(parameters) if isinstance(kind, Prepared | Fixed))

    def declare(lowering: L) -> L:
        name = names.partition(" ")[0]
        operation = (
            prepared_operation(name, lowering, prepared, strict)
            if prepared
            else Operation(name, lowering, strict=strict)
        )

        def bind(call: Call) -> Term:
            check_count(call, required if least is None else least, None if repeats else len(parameters))
            count, last = len(call.arguments), len(parameters) - 1
            children = [_argument(call, position, parameters[min(position, last)]) for position in range(count)]
            children += defaults[count - required :]
            mode = mode_of(call.settings, call.name == tries)
            may_raise = mode.raises if raises == IN_ANSI else bool(raises) and not mode.is_try
            may_be_null = children[0].nullable if isinstance(nullable, str) else nullable
            return Apply(
                operation,
                tuple(children),
                result if isinstance(result, DataType) else result(*[child.type for child in children]),
                nullable=True if raises and not may_raise else may_be_null,
                options=mode,
                may_raise=may_raise,
                place=call.place,
            )

        texts = [_default_text(default) for default in defaults]
        function(*names.split(), *tries.split(), display=display or titled(title, *texts, first=required))(bind)
        return lowering

    return declare


def direct(compute: Lowering) -> Lowering:
    """For a lowering that does not need the term."""
    return lambda _, *values: compute(*values)


def in_python(names: str, parameters: Sequence[Parameter], result: DataType, **traits: Any) -> Callable[[Any], Any]:
    """As `builtin`, but decorates a function of one row's stored values, which runs under the GIL."""

    def declare(compute: Callable[..., Any]) -> Callable[..., Any]:
        shape = optional(shape_for(result)) if traits.get("nullable") else shape_for(result)
        builtin(names, parameters, result, **traits)(direct(partial(by_row, compute, shape)))
        return compute

    return declare


def _lower_computed(term: Apply, *values: Expression) -> Expression:
    compute, given, gives_null = term.options
    return by_row(compute, optional(shape_for(term.type)) if gives_null else shape_for(term.type), *values, given=given)


_COMPUTED = Operation("python", _lower_computed)


def computed(
    compute: Callable[..., Any], result: DataType, *children: Term, given: tuple[Any, ...] = (), nullable: bool = False
) -> Term:
    """`compute(*stored values, *given)` in each row where none is null. It may raise."""
    options = compute, given, nullable
    return Apply(_COMPUTED, children, result, nullable=nullable or None, options=options, may_raise=True)


def composed(names: str, least: int, most: int | None = -1, display: Display = as_written) -> Callable[[Any], Any]:
    """Declares a function that is made of others. It decorates `bind(call, *arguments)`."""

    def declare(compose: Callable[..., Term]) -> Callable[..., Term]:
        @function(*names.split(), display=display)
        def bind(call: Call) -> Term:
            check_count(call, least, most)
            return compose(call, *call.arguments)

        return compose

    return declare


class _Template(NamedTuple):
    """A term without its children, which can be pickled."""

    name: str
    types: tuple[DataType, ...]
    result: DataType
    mode: Mode
    may_raise: bool
    place: Place


def prepared_operation(name: str, lowering: Lowering, positions: tuple[int, ...], strict: bool = True) -> Operation:
    """Its children at these positions are `Prepared`. `name` must be that of a function, and its options a `Mode`."""
    _OPERATIONS[name] = Operation(name, partial(_lower_prepared, lowering, positions), strict=strict)
    return _OPERATIONS[name]


def _lower_prepared(lowering: Lowering, positions: tuple[int, ...], term: Apply, *values: Expression) -> Expression:
    positions = tuple([position for position in positions if position < len(values)])
    if all(type(values[position]) is Constant for position in positions):
        return lowering(term, *values)
    types = tuple([child.type for child in term.children])
    template = _Template(term.operation.name, types, term.type, term.options, term.may_raise, term.place)
    arguments = [present(value) if position in positions else value for position, value in enumerate(values)]
    result = by_batch(_run_apart, optional(shape_for(term.type)), *arguments, given=(template, positions))
    return only_where(all_of([is_present(values[position]) for position in positions]), result)


def _run_apart(batch: Batch, template: _Template, positions: tuple[int, ...]) -> Batch:
    groups: dict[tuple[Any, ...], list[int]] = {}
    for row, key in enumerate(zip(*[unpack(batch.field(position)) for position in positions], strict=True)):
        groups.setdefault(key, []).append(row)
    results = []
    for key, rows in groups.items():
        program = _program(template, tuple(zip(positions, key, strict=True)), batch.shape)
        results.append(program.run(batch.take(Indices.of(rows)))[0])
    order = [row for rows in groups.values() for row in rows]
    return concat(results).take(Indices.of(sorted(range(len(order)), key=order.__getitem__)))


@lru_cache(maxsize=256)
def _program(template: _Template, constants: tuple[tuple[int, Any], ...], shape: Any) -> Any:
    from . import find_function

    find_function(template.name)  # a worker has not declared it yet
    children: list[Term] = [Attribute("", kind) for kind in template.types]
    known = {child: field(Input(0, shape), position) for position, child in enumerate(children)}
    for position, value in constants:
        children[position] = Literal(value, template.types[position])
    term = Apply(
        _OPERATIONS[template.name], tuple(children), template.result, options=template.mode,
        may_raise=template.may_raise, place=template.place,
    )  # fmt: skip
    return compile_value(as_optional(lower(term, known)), shape)
