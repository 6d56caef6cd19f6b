"""Expressions into terms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import ParseException, PySparkException, PySparkNotImplementedError
from spark_core.errors.places import Place, at

from .. import plans as p
from .. import syntax as s
from ..functions import all_functions, find_function
from ..functions.aggregation import restricted
from ..functions.casts import cast
from ..functions.coercion import coerce, constant_value, is_orderable
from ..functions.collating import collations_in
from ..functions.kinds import contains
from ..functions.nested import extract, field_of
from ..functions.registry import Call, Function
from ..terms import AGGREGATE, GENERATOR, SUBQUERY, WINDOW, Attribute, Lambda, Literal, SortKey, Term
from .context import mistake
from .names import own_name
from .scopes import Found, Scope, nearest, quoted, unresolved
from .stars import expand_arguments

# Functions that may be written without brackets.
_BARE = ("current_date", "current_timestamp", "current_time", "current_user", "user", "session_user", "grouping__id")
_REFUSALS = {
    GENERATOR: ("A generator such as explode", "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT"),
    WINDOW: ("A window function", "UNSUPPORTED_EXPR_FOR_OPERATOR"),
    AGGREGATE: ("An aggregate", "UNSUPPORTED_EXPR_FOR_OPERATOR"),
    SUBQUERY: ("A subquery", "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION"),
}

_COMPARISONS = frozenset(("=", "==", "!=", "<>", "<=>", "<", "<=", ">", ">=", "in", "between"))

# The field of `_metadata` that each gives.
_ABOUT_THE_FILE = {"input_file_name": 0, "input_file_block_start": 3, "input_file_block_length": 4}


def place_of(expression: s.Expression) -> Place:
    while isinstance(expression, s.Alias | s.Order):
        expression = expression.value
    return getattr(expression, "place", None)


def refuse(term: Term, traits: int, where: str, place: Place, condition: str | None = None) -> Term:
    for trait, (subject, usual) in _REFUSALS.items():
        if term.traits & traits & trait:
            raise mistake(place, f"{subject} cannot stand in {where}.", condition or usual)
    return term


def refuse_maps(columns: Iterable[Term], place: Place) -> None:
    if any(contains(column.type, t.MapType) for column in columns):
        message = "Rows that hold a map cannot be compared. Use map_entries or to_json of it."
        raise mistake(place, message, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE")


def resolve(expression: s.Expression, scope: Scope) -> Term:
    match expression:
        case s.Name() | s.Bound():
            return resolve_column(expression, scope).term
        case s.Value():
            return Literal(expression.value, expression.type)
        case s.Call():
            return _call(expression, scope)
        case s.Resolved():
            return expression.term
        case s.Alias():
            return resolve(expression.value, scope)
        case s.Cast():
            value = resolve(expression.value, scope)
            return cast(value, expression.type, scope.analysis.settings, expression.place, is_try=expression.is_try)
        case s.Item():
            base, key = resolve(expression.base, scope), resolve(expression.key, scope)
            scope.analysis.given_types[expression] = [base.type]
            return extract(base, key, Call("[]", (base, key), scope.analysis.settings, expression.place))
        case s.TypedText():
            return _typed_literal(expression, scope)
        case s.Over():
            from .windows import resolve_over

            return resolve_over(expression, scope)
        case s.Subquery():
            from .subqueries import resolve_subquery

            return resolve_subquery(expression, scope)
        case s.Outer():
            outer = scope.analysis.outer
            return outer.capture(resolve(expression.value, outer.scope)) if outer else resolve(expression.value, scope)
        case s.Parameter():
            if expression.key not in scope.analysis.parameters:
                raise mistake(expression.place, "This parameter was given no value.", "UNBOUND_SQL_PARAMETER")
            return resolve(scope.analysis.parameters[expression.key], scope.but(levels=(), aliases=None))
        case s.TableArgument():
            raise mistake(
                None,
                "Only a udtf takes a table.",
                "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT",
            )
        case s.Star():
            raise mistake(expression.place, "`*` cannot stand here.", "INVALID_USAGE_OF_STAR_OR_REGEX")
        case s.Lambda():
            raise mistake(
                None, "This function takes no lambda.", "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION"
            )
    raise mistake(place_of(expression), "asc and desc belong in a sort or a window.", "UNSUPPORTED_EXPR_FOR_OPERATOR")


def resolve_column(column: s.Name | s.Bound, scope: Scope) -> Found:
    if isinstance(column, s.Bound):
        return scope.find_bound(column) or _refuse_stranger(column, scope)
    found = scope.find(column.parts, column.place)
    if found is None:
        if len(column.parts) == 1 and (name := column.parts[0].lower()) in _BARE:
            return Found(_call(s.Call(name.replace("__", "_"), (), column.place), scope), None, ())
        if variable := scope.analysis.catalog.variable(column.parts):
            return Found(variable, None, ())
        raise unresolved(column.parts, scope.columns, column.place)
    term = found.term
    for field in found.fields:
        key = Literal(field, t.STRING)
        term = extract(term, key, Call(".", (term, key), scope.analysis.settings, column.place))
    return Found(term, None, ()) if found.fields else found


def _refuse_stranger(column: s.Bound, scope: Scope) -> Found:
    name = column.output.name
    has_namesake = any(name.lower() in relation.by_name for relation in scope.levels[:1])
    advice = f' A column of that name is here, and col("{name}") finds it.' * has_namesake
    condition = "RESOLVED_ATTRIBUTE_APPEAR_IN_OPERATION" if has_namesake else "RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT"
    message = f"{quoted([name])} was taken from another DataFrame, or has since been replaced or dropped.{advice}"
    raise mistake(column.place, message, f"MISSING_ATTRIBUTES.{condition}")


def _typed_literal(literal: s.TypedText, scope: Scope) -> Term:
    term = cast(Literal(literal.text, t.STRING), literal.type, scope.analysis.settings, literal.place)
    try:
        value = constant_value(term)
    except PySparkException:
        value = None
    if value is None:
        message = f"{literal.text!r} is not a {literal.type.simpleString()}."
        raise ParseException(at(literal.place, message), "INVALID_TYPED_LITERAL")
    return Literal(value, literal.type)


class _PendingLambda:
    def __init__(self, function: s.Lambda, scope: Scope, place: Place) -> None:
        self._function, self._scope, self._place, self.arity = function, scope, place, len(function.names)

    def bind(self, *parameters: tuple[t.DataType, bool]) -> Lambda:
        if self.arity > len(parameters):
            message = f"This lambda has {self.arity} arguments, and is given {len(parameters)}."
            raise mistake(self._place, message, "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH")
        variables = [Attribute(name, *own) for name, own in zip(self._function.names, parameters, strict=False)]
        known = {**(self._scope.variables or {}), **{self._scope.analysis.fold(own.name): own for own in variables}}
        return Lambda(tuple(variables), resolve(self._function.body, self._scope.but(variables=known)))


def function_for(call: s.Call, scope: Scope) -> Function:
    function = call.function or scope.analysis.catalog.function(call.name) or find_function(call.name)
    if function is None:
        near = ", ".join(nearest(call.name, [name for name in all_functions() if name[0].isalpha()])[:3])
        raise mistake(call.place, f"There is no function {call.name}. The nearest are {near}.", "UNRESOLVED_ROUTINE")
    return function


def _padded_alike(arguments: list[Term], call: Call) -> list[Term]:
    """A CHAR column is compared with constants and other such columns as if all had one length."""
    lengths = {own: own.padded for own in arguments if isinstance(own, Attribute) and own.padded}
    lengths_given = {
        own: len(constant_value(own) or "") for own in arguments if own.type is t.STRING and own.is_constant
    }
    longest = Literal(max([*lengths.values(), *lengths_given.values()]), t.INTEGER)
    return [call.to("rpad", own, longest) if own in lengths or own in lengths_given else own for own in arguments]


def bind(call: s.Call, function: Function, scope: Scope) -> Term:
    given = expand_arguments(call, scope)
    values = [argument for argument in given if type(argument) is not s.Lambda]
    arguments = [resolve(value, scope) for value in values]
    if call.name in _COMPARISONS and any(type(own) is Attribute and own.padded for own in arguments):
        arguments = _padded_alike(arguments, Call(call.name, (), scope.analysis.settings, call.place))
    for argument in arguments:
        refuse(argument, GENERATOR, "another expression", call.place, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS")
    scope.analysis.given_types[call] = [argument.type for argument in arguments]
    named = {name.lower(): resolve(value, scope) for name, value in call.named}
    if call.ignores_nulls is not None:
        named["ignore nulls"] = Literal(call.ignores_nulls, t.BOOLEAN)
    bound = Call(
        call.name,
        arguments,
        scope.analysis.settings,
        call.place,
        lambdas=[_PendingLambda(own, scope, call.place) for own in given if type(own) is s.Lambda],
        named=named,
        names=lambda: [own_name(value) for value in values],
        within=[sort_key(order, resolve(order.value, scope)) for order in call.within],
    )
    if call.is_distinct and any(key.term not in arguments for key in bound.within):
        message = f"With DISTINCT, {call.name} can be ordered only by its argument."
        raise bound.error(message, "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT")
    if not call.function and any(collations_in(argument.type) for argument in arguments):
        from ..functions.collations import bind_collated

        term = bind_collated(function, bound)
    else:
        term = function.bind(bound)
    if bound.named or bound.within:  # a function takes out those that it knows
        unknown = "WITHIN GROUP" if bound.within else next(iter(bound.named))
        is_syntax = " " in unknown
        condition = (
            "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX" if is_syntax else "UNRECOGNIZED_PARAMETER_NAME"
        )
        raise bound.error(f"{call.name} does not take {unknown.upper() if is_syntax else unknown}.", condition)
    if call.is_distinct or call.filter:
        if not function.is_aggregate:
            message = f"{call.name} is no aggregate, so it takes no DISTINCT or FILTER."
            raise bound.error(message, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX")
        only = condition_of(call.filter, scope, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN") if call.filter else None
        term = restricted(term, only, arguments if call.is_distinct else ())
    return term


def _call(call: s.Call, scope: Scope) -> Term:
    if call.name == "identifier" and len(call.arguments) == 1:
        return resolve(s.Name(identifier(call.arguments[0], scope), call.place), scope)
    if call.name in _ABOUT_THE_FILE and not call.arguments:
        return _about_the_file(call, scope)
    function = function_for(call, scope)
    if not function.is_aggregate:
        return bind(call, function, scope)
    inner = scope.for_aggregates or scope
    term = bind(call, function, inner)
    for fold in (own for own in term.walk() if own.traits & AGGREGATE and hasattr(own, "how")):
        for child in fold.children:
            refuse(child, AGGREGATE, "another aggregate", call.place, "NESTED_AGGREGATE_FUNCTION")
            refuse(child, WINDOW, "an aggregate", call.place, "_LEGACY_ERROR_TEMP_1031")
    outer = scope.analysis.outer
    if outer and term.reads and term.reads <= set(outer.parameters.values()):
        raise PySparkNotImplementedError(
            at(call.place, "An aggregate of the outer query inside a subquery is not built.")
        )
    return term


def _about_the_file(call: s.Call, scope: Scope) -> Term:
    """Empty, or -1, where rows come from no file, or have been regrouped."""
    plan = scope.levels[0].plan if scope.levels else p.OneRow()
    while isinstance(plan, p.Unary) and not plan.hides_child:
        plan = plan.child
    if isinstance(plan, p.Scan) and plan.table.hidden:
        value = field_of(list(plan.columns)[-1], _ABOUT_THE_FILE[call.name])
        if value.type is t.LONG:
            return value
        return Call(call.name, (), scope.analysis.settings).to(
            "replace", value, Literal("file:/", t.STRING), Literal("file:///", t.STRING)
        )
    if isinstance(plan, p.Join | p.Union) and any(
        isinstance(own, p.Scan) and own.table.files() for own in p.nodes_of(plan)
    ):
        raise PySparkNotImplementedError(at(call.place, f"Select {call.name}() before the join or the union."))
    return Literal(-1, t.LONG) if _ABOUT_THE_FILE[call.name] else Literal("", t.STRING)


def identifier(text: s.Expression, scope: Scope) -> tuple[str, ...]:
    """The name that `IDENTIFIER(text)` stands for. The text is a name and never more."""
    from spark_core.lexer import Tokens

    tokens = Tokens(constant_of(text, scope, t.StringType, "IDENTIFIER", "NOT_A_CONSTANT_STRING"))
    parts = tokens.dotted_name()
    tokens.finish()
    return parts


def constant_of(expression: s.Expression, scope: Scope, kind: type[t.DataType], where: str, family: str) -> Any:
    term, place = resolve(expression, scope), place_of(expression)
    if not term.is_constant:
        raise mistake(place, f"{where} takes a constant.", f"{family}.IS_UNFOLDABLE")
    if not isinstance(term.type, kind):
        raise mistake(place, f"{where} takes no {term.type.simpleString()}.", f"{family}.DATA_TYPE")
    if (value := constant_value(term)) is None:
        raise mistake(place, f"{where} cannot be null.", f"{family}.IS_NULL")
    return value


def condition_of(
    expression: s.Expression, scope: Scope, condition: str = "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN"
) -> Term:
    term = resolve(expression, scope)
    if term.type not in (t.BOOLEAN, t.NULL):
        raise mistake(place_of(expression), f"A condition is a boolean, not {term.type.simpleString()}.", condition)
    return coerce(term, t.BOOLEAN, scope.analysis.settings)


def sort_key(order: s.Order, term: Term) -> SortKey:
    if not is_orderable(term.type):
        message = f"{term.type.simpleString()} has no order."
        raise mistake(place_of(order), message, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE")
    return SortKey(term, order.ascending, order.nulls_first)
