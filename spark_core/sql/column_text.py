"""The text in a Column's `repr`."""

from spark_core import datatypes as t
from spark_core.errors.depth import deep_recursion
from spark_core.planner import syntax as s

_TITLES = {"not": "!", "isnull": "isNull", "isnotnull": "isNotNull", "isnan": "isNaN"}


def text_of(expression: s.Expression) -> str:
    with deep_recursion:
        return _text(expression)


def _listed(expressions: tuple[s.Expression, ...]) -> str:
    return ", ".join([_text(own) for own in expressions])


def _text(own: s.Expression) -> str:
    match own:
        case s.Name():
            return ".".join(own.parts)
        case s.Bound():
            return own.output.name
        case s.Value():
            return _value(own)
        case s.Call(name="when", arguments=parts):
            branches = [f"WHEN {_text(a)} THEN {_text(b)}" for a, b in zip(parts[::2], parts[1::2], strict=False)]
            return f"CASE {' '.join(branches)}{f' ELSE {_text(parts[-1])}' if len(parts) % 2 else ''} END"
        case s.Call():
            return f"{_TITLES.get(own.name, own.name)}({_listed(own.arguments)})"
        case s.Cast():
            return f"{'TRY_' * own.is_try}CAST({_text(own.value)} AS {t.sql_name(own.type)})"
        case s.Item():
            return f"{_text(own.base)}[{_text(own.key)}]"
        case s.Alias(names=names):
            return f"{_text(own.value)} AS {names[0] if len(names) == 1 else '(' + ', '.join(names) + ')'}"
        case s.Order():
            direction = "ASC" if own.ascending else "DESC"
            return f"{_text(own.value)} {direction} NULLS {'FIRST' if own.nulls_first else 'LAST'}"
        case s.Lambda(names=names):
            return f"{names[0] if len(names) == 1 else '(' + ', '.join(names) + ')'} -> {_text(own.body)}"
        case s.Over(window=s.WindowSpec() as window):
            return f"{_text(own.call)} OVER ({_window(window)})"
        case s.Star():
            return ".".join((*own.qualifier, "*"))
        case s.Outer():
            return f"lazy({_text(own.value)})"
        case s.TypedText():
            return f"{t.sql_name(own.type)} '{own.text}'"
    return f"{type(own).__name__.lower()}()"


def _value(value: s.Value) -> str:
    if value.type == t.STRING and value.value is not None:
        return f"'{value.value}'"
    from spark_core.planner.functions.casts import text_of as shown

    return shown(value.value, value.type) + "L" * (value.type == t.LONG)


def _window(window: s.WindowSpec) -> str:
    def edge(offset: s.Expression | None, open_end: str) -> str:
        return f"UNBOUNDED {open_end}" if offset is None else "CURRENT ROW" if _text(offset) == "0" else _text(offset)

    clauses = {"PARTITION BY": window.partition, "ORDER BY": window.order}
    parts = [f"{words} {_listed(keys)}" for words, keys in clauses.items() if keys]
    if frame := window.frame:
        unit = "ROWS" if frame.is_rows else "RANGE"
        parts.append(f"{unit} BETWEEN {edge(frame.start, 'PRECEDING')} AND {edge(frame.end, 'FOLLOWING')}")
    return " ".join(parts)
