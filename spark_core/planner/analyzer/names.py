"""The name that Spark gives a column that has no alias."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.sqlsettings import SqlSettings

from .. import syntax as s
from ..functions import find_function
from ..functions.casts import cast
from ..functions.coercion import constant_value
from ..functions.registry import as_written
from ..terms import Literal, Term
from .scopes import Scope
from .stars import expand_arguments

_VARIABLE = "namedlambdavariable()"
_KEYWORDS: dict[type, str] = {
    t.DateType: "DATE",
    t.TimestampType: "TIMESTAMP",
    t.TimestampNTZType: "TIMESTAMP_NTZ",
    t.TimeType: "TIME",
}
_RANKS = ("rank", "dense_rank", "percent_rank", "row_number", "ntile", "cume_dist", "counter_diff")


def literal_text(value: Term, settings: SqlSettings) -> str:
    stored = constant_value(value)
    if stored is None:
        return "NULL"
    if isinstance(value.type, t.StringType | t.IntegralType):
        return str(stored)
    if isinstance(stored, bytes):
        return f"X'{stored.hex().upper()}'"
    text = constant_value(cast(value, t.STRING, settings))
    keyword = "INTERVAL" if isinstance(value.type, t.CalendarIntervalType) else _KEYWORDS.get(type(value.type))
    return f"{keyword} '{text}'" if keyword else text


def own_name(expression: s.Expression) -> str | None:
    """The name of a column, a field or an alias."""
    match expression:
        case s.Name():
            return expression.parts[-1]
        case s.Bound():
            return expression.output.name
        case s.Resolved():
            return expression.name
        case s.Alias():
            return expression.names[0]
        case s.Outer():
            return own_name(expression.value)
        case s.Item(key=s.Value(value=str() as name)):
            return name
    return None


def column_name(expression: s.Expression, scope: Scope) -> str:
    inner = expression
    while isinstance(inner, s.Cast):
        inner = inner.value
    return (not isinstance(inner, s.Item) and own_name(inner)) or _Namer(scope).text(expression)


class _Namer:
    def __init__(self, scope: Scope, variables: frozenset[str] = frozenset()) -> None:
        self.scope, self.variables, self.settings = scope, variables, scope.analysis.settings

    def text(self, expression: s.Expression) -> str:
        match expression:
            case s.Name(parts=parts):
                if parts[0].lower() in self.variables:
                    return ".".join((_VARIABLE, *parts[1:]))
                found = self.scope.find(parts, None)
                if not found and self.scope.analysis.catalog.variable(parts):
                    return parts[-1]
                return ".".join(parts[-len(found.fields) - 1 :]) if found else f"{parts[-1].lower()}()"
            case s.Value():
                return literal_text(Literal(expression.value, expression.type), self.settings)
            case s.Call():
                return self.call(expression)
            case s.TypedText():
                return literal_text(
                    cast(Literal(expression.text, t.STRING), expression.type, self.settings), self.settings
                )
            case s.Parameter():
                return self.text(self.scope.analysis.parameters[expression.key])
            case s.Cast(type=t.ArrayType() | t.MapType() | t.StructType()):
                return self.text(expression.value)
            case s.Cast():
                return (
                    f"{'TRY_' * expression.is_try}CAST({self.text(expression.value)} AS {t.sql_name(expression.type)})"
                )
            case s.Item():
                base, key = self.text(expression.base), self.text(expression.key)
                (kind,) = self.scope.analysis.given_types[expression]
                is_field = own_name(expression) is not None and not isinstance(kind, t.MapType)
                return f"{base}.{key}" if is_field else f"{base}[{key}]"
            case s.Alias():
                return f"{self.text(expression.value)} AS {expression.names[0]}"
            case s.Order():
                direction = "ASC" if expression.ascending else "DESC"
                return (
                    f"{self.text(expression.value)} {direction} NULLS {'FIRST' if expression.nulls_first else 'LAST'}"
                )
            case s.Lambda():
                inner = _Namer(self.scope, self.variables | {name.lower() for name in expression.names})
                return as_written("lambdafunction", [inner.text(expression.body), *[_VARIABLE] * len(expression.names)])
            case s.Over():
                return f"{self.text(expression.call)} OVER ({self.window(expression)})"
            case s.Subquery(kind="in"):
                return f"({', '.join(map(self.text, expression.values))} IN (listquery()))"
            case s.Subquery():
                return "exists()" if expression.kind == "exists" else "scalarsubquery()"
        return own_name(expression) or "*"

    def call(self, call: s.Call) -> str:
        function = call.function or self.scope.analysis.catalog.function(call.name) or find_function(call.name)
        given = (*expand_arguments(call, self.scope), *[value for _, value in call.named])
        arguments = [self.text(argument) for argument in given]
        if call.is_distinct and arguments:
            arguments[0] = f"DISTINCT {arguments[0]}"
        types = self.scope.analysis.given_types.get(call)
        typed = function and function.display_typed and types and function.display_typed(call.name, arguments, types)
        if call.is_row:
            fields = [own_name(own) or f"col{at}" for at, own in enumerate(given, 1)]
            return as_written("named_struct", [part for pair in zip(fields, arguments, strict=True) for part in pair])
        text = typed or (function.display if function else as_written)(call.name, arguments)
        if call.ignores_nulls and call.name == "nth_value":
            text += " ignore nulls"
        if call.ignores_nulls is False and call.name.startswith("collect_"):
            text += " RESPECT NULLS"
        if call.within:
            keys = [self.text(key.value) + " DESC" * (key.ascending == (call.name == "mode")) for key in call.within]
            keys = list(map(self.text, call.within)) if call.name in ("listagg", "string_agg") else keys
            text += f" WITHIN GROUP (ORDER BY {', '.join(keys)})"
        return f"{text} FILTER (WHERE {self.text(call.filter)})" if call.filter else text

    def window(self, over: s.Over) -> str:
        from .windows import window_named

        window, parts = window_named(over, self.scope), []
        if window.partition:
            parts.append("PARTITION BY " + ", ".join(map(self.text, window.partition)))
        if window.order:
            parts.append("ORDER BY " + ", ".join(map(self.text, window.order)))
        call, current = over.call, s.Value(0, t.INTEGER)
        name = call.name if isinstance(call, s.Call) else ""
        frame = window.frame or s.Frame(not window.order, None, current if window.order else None)
        if name in _RANKS:
            frame = s.Frame(name != "cume_dist", None, current)
        if isinstance(call, s.Call) and name in ("lag", "lead"):
            offset = self.text(call.arguments[1]) if len(call.arguments) > 1 else "1"
            start = end = f"{'-' * (name == 'lag')}{offset} FOLLOWING".replace("--", "")
            return " ".join([*parts, f"ROWS BETWEEN {start} AND {end}"])
        start, end = self.edge(frame.start, "PRECEDING"), self.edge(frame.end, "FOLLOWING")
        return " ".join([*parts, f"{'ROWS' if frame.is_rows else 'RANGE'} BETWEEN {start} AND {end}"])

    def edge(self, edge: s.Expression | None, open_end: str) -> str:
        if isinstance(edge, s.Call) and edge.name == "negative":
            return f"{self.text(edge.arguments[0])} PRECEDING"
        if isinstance(edge, s.Value) and edge.value == 0:
            return "CURRENT ROW"
        return f"{self.text(edge)} FOLLOWING" if edge else f"UNBOUNDED {open_end}"
