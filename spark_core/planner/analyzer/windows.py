"""OVER, and the plan nodes that compute what it gives."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t

from .. import plans as p
from .. import syntax as s
from ..functions.coercion import coerce, constant_value
from ..functions.registry import Call
from ..row_terms import Aggregated, Window, Windowed
from ..terms import WINDOW, Attribute, SortKey, Term, rewrite
from .context import mistake
from .expressions import bind, function_for, resolve, sort_key
from .scopes import Scope

_FARTHEST_ROW = 1 << 40


def window_named(over: s.Over, scope: Scope) -> s.WindowSpec:
    window, known = over.window, dict(scope.windows or {})
    while isinstance(window, str):
        if scope.analysis.fold(window) not in known:
            raise mistake(over.place, f"No WINDOW clause defines {window}.", "MISSING_WINDOW_SPECIFICATION")
        window = known.pop(scope.analysis.fold(window))
    return window


def _edge(
    edge: s.Expression | None, is_rows: bool, order: Sequence[SortKey], call: Call, scope: Scope
) -> Term | int | None:
    if edge is None:
        return None
    offset = resolve(edge, scope)
    if not offset.is_constant or (is_rows and not isinstance(offset.type, t.IntegralType)):
        raise call.error(
            "A frame's edge is a constant, and in rows a whole number.",
            "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
        )
    value = constant_value(offset)
    if is_rows or value == 0:
        return max(-_FARTHEST_ROW, min(int(value), _FARTHEST_ROW))
    if len(order) != 1:
        problem = "RANGE_FRAME_MULTI_ORDER" if order else "RANGE_FRAME_WITHOUT_ORDER"
        raise call.error("A range with an offset needs exactly one key to order by.", f"DATATYPE_MISMATCH.{problem}")
    key = order[0].term
    if isinstance(key.type, t.NumericType) and isinstance(offset.type, t.NumericType):
        offset = coerce(offset, key.type, call.settings)
    elif key.type == t.DATE and isinstance(offset.type, t.IntegralType):
        offset = coerce(offset, t.INTEGER, call.settings)
    elif isinstance(offset.type, t.NumericType) or isinstance(key.type, t.NumericType | t.StringType | t.BooleanType):
        message = f"A range over {key.type.simpleString()} takes no offset of {offset.type.simpleString()}."
        problem = "SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE" if key.type == t.STRING else "RANGE_FRAME_INVALID_TYPE"
        raise call.error(message, f"DATATYPE_MISMATCH.{problem}")
    if isinstance(key.type, t.IntegralType):  # so that an edge past the type's range is no overflow
        key = coerce(key, t.LONG, call.settings)
    moved = call.to("+" if order[0].ascending else "-", key, offset)
    return moved if isinstance(key.type, t.IntegralType) else coerce(moved, key.type, call.settings)


def resolve_over(over: s.Over, scope: Scope) -> Term:
    spec, call = window_named(over, scope), Call("over", (), scope.analysis.settings, over.place)
    order = tuple([sort_key(key, resolve(key.value, scope)) for key in spec.order])
    window = Window(
        tuple([resolve(key, scope) for key in spec.partition]), order, not order, None, 0 if order else None
    )
    if frame := spec.frame:
        start, end = (_edge(edge, frame.is_rows, order, call, scope) for edge in (frame.start, frame.end))
        if isinstance(start, int) and isinstance(end, int) and start > end:
            raise call.error(
                "This frame starts after it ends.", "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON"
            )
        if not (frame.is_rows or order) and (start, end) != (None, None):
            raise call.error("A range needs a key to order by.", "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER")
        window = window._replace(is_rows=frame.is_rows, start=start, end=end)
    unsupported = "OVER follows an aggregate or a window function.", "UNSUPPORTED_EXPR_FOR_WINDOW"
    if not isinstance(over.call, s.Call):
        raise call.error(*unsupported)
    if over.call.is_distinct:
        raise call.error("An aggregate over a window takes no DISTINCT.", "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED")
    function, name = function_for(over.call, scope), over.call.name

    def placed(term: Term) -> Term | None:
        if type(term) is Aggregated and function.is_aggregate:
            return Windowed(term.how, term.children, term.type, term.nullable, None, window)
        if type(term) is not Windowed or term.window:
            return term if type(term) in (Windowed, Aggregated) else None
        if not order:
            raise call.error(f"{name} needs a window with an ORDER BY.", "WINDOW_FUNCTION_FRAME_NOT_ORDERED")
        if spec.frame and term.how != "nth" and (term.how == "shift" or window[3:] != (None, 0)):
            raise call.error(
                f"{name} takes no frame.",
                "_LEGACY_ERROR_TEMP_1035" if term.how == "shift" else "_LEGACY_ERROR_TEMP_1036",
            )
        return Windowed(term.how, term.inputs, term.type, term.nullable, term.options, window)

    term = bind(over.call, function, scope)
    if (result := rewrite(term, placed)) is term:
        raise call.error(*unsupported)
    return result


def attach_windows(plan: p.Plan, terms: list[Term]) -> tuple[p.Plan, list[Term]]:
    """Swaps window functions for attributes, from the inside out."""
    while any(term.traits & WINDOW for term in terms):
        groups: dict[object, dict[Attribute, Windowed]] = {}
        attributes: dict[Term, Attribute] = {}
        for found in (own for term in terms if term.traits & WINDOW for own in term.walk()):
            if (
                type(found) is Windowed
                and found not in attributes
                and not any(c.traits & WINDOW for c in found.children)
            ):
                if found.window is None:
                    raise mistake(None, "A window function needs OVER.", "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE")
                attributes[found] = attribute = Attribute(found.how, found.type, found.nullable)
                groups.setdefault(found.window[:2], {})[attribute] = found
        for functions in groups.values():
            plan = p.Windows(plan, functions)
        terms = [rewrite(term, attributes.get) if term.traits & WINDOW else term for term in terms]
    return plan, terms
