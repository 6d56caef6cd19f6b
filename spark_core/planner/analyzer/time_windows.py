"""`window` and `session_window`, which drop, multiply or relate rows, become a column of the query's source."""

from __future__ import annotations

from typing import Any, TypeVar

from spark_core import datatypes as t

from .. import plans as p
from .. import syntax as s
from ..functions.aggregation import where
from ..functions.logic import coalesce, is_not_null
from ..functions.registry import Call
from ..records import Record
from ..row_terms import Window, Windowed
from ..terms import TRUE, Apply, Attribute, SortKey, Term
from .context import Analysis, mistake
from .expressions import resolve
from .scopes import Relation, Scope, new_output
from .windows import attach_windows

Q = TypeVar("Q", s.Select, s.WithColumns)
_NAMES = ("window", "session_window")
_SEARCHED = {s.Call: "arguments", s.Alias: "value", s.Cast: "value", s.Item: "base", s.Grouping: "keys"}
_OWN_FIELDS = {s.Select: ("items", "grouping"), s.WithColumns: ("columns",)}


def _calls(node: Any) -> list[s.Call]:
    found, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if type(node) is s.Call and node.name in _NAMES and not node.function:
            found.append(node)
        elif type(node) is tuple:
            waiting += node
        elif part := _SEARCHED.get(type(node)):
            waiting.append(getattr(node, part))
    return found


def _replaced(node: Any, column: s.Expression) -> Any:
    if type(node) is tuple:
        return tuple([_replaced(part, column) for part in node])
    if type(node) is s.Call and node.name in _NAMES and not node.function:
        return column
    part = _SEARCHED.get(type(node))
    return node.but(**{part: _replaced(getattr(node, part), column)}) if part and isinstance(node, Record) else node


def _fixed(plan: p.Plan, call: Call) -> tuple[p.Plan, Attribute]:
    from ..functions.times.buckets import fixed_windows, span_type

    time, spans = fixed_windows(call)
    plan, column = p.Filter(plan, (is_not_null(time),)), Attribute(call.name, span_type(time), False)
    if isinstance(spans.type, t.ArrayType):
        return p.Generate(plan, spans, {column: 0}, False), column
    return p.Extend(plan, {column: spans}), column


def _sessions(plan: p.Plan, call: Call, keys: tuple[Term, ...]) -> tuple[p.Plan, Attribute]:
    """In order of time, a row opens a session unless an earlier row's gap reaches it."""
    from ..functions.times.buckets import SPAN, session_bounds, span_type

    start, end = session_bounds(call)

    def latest(value: Term, window: Window) -> Term:
        return Windowed("greatest", (value,), value.type, True, None, window)

    in_order = Window(keys, (SortKey(start),), True, None, -1)
    opens = coalesce(call.to("<", latest(end, in_order), start), TRUE)
    first = latest(where(opens, start), in_order._replace(is_rows=False, end=0))
    span = Apply(SPAN, (first, latest(end, Window((*keys, first)))), span_type(start), nullable=False)
    plan, (bounds,) = attach_windows(p.Filter(plan, (call.to("<", start, end),)), [span])
    column = Attribute(call.name, span.type, False)
    return p.Extend(plan, {column: bounds}), column


def with_time_window(source: Relation, query: Q, analysis: Analysis) -> tuple[Relation, Q]:
    parts = {name: getattr(query, name) for name in _OWN_FIELDS[type(query)]}
    written = _calls(tuple(parts.values()))
    if not written:
        return source, query
    scope = Scope(analysis, (source,))
    different = {(own.name, tuple([resolve(value, scope) for value in own.arguments])) for own in written}
    if len(different) > 1:
        raise mistake(written[0].place, "A query can have one kind of time window.", "_LEGACY_ERROR_TEMP_1039")
    call = Call(*different.pop(), analysis.settings, written[0].place)
    if call.name == "window":
        plan, column = _fixed(source.plan, call)
    else:
        keys = getattr(parts.get("grouping"), "keys", None) or ()
        if not _calls(keys):
            raise mistake(call.place, "session_window is a key to group by.", "UNSUPPORTED_EXPR_FOR_OPERATOR")
        plan, column = _sessions(source.plan, call, tuple([resolve(key, scope) for key in keys if not _calls(key)]))
    output = new_output(call.name, column)
    changes = {name: _replaced(part, s.Resolved(column, call.name, output)) for name, part in parts.items()}
    # Where an earlier window is grouped again, the name stands for the new one.
    kept = [own for own in source.columns if own.name != call.name or not parts.get("grouping")]
    return source.over(plan, columns=tuple(kept), hidden=(*source.hidden, output)), query.but(**changes)
