"""CAST, written or implicit, and the text that `show` prints."""

from __future__ import annotations

from time import time_ns
from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.errors.places import Place
from spark_core.expressions.tree import Expression
from spark_core.sqlsettings import SqlSettings

from ...terms import Apply, Literal, Operation, Term
from ...values import constant
from ..constants import constant_value, evaluate
from ..kinds import BITS, DATES_AND_TIMESTAMPS, Mode, mode_of
from .converting import Caster
from .literals import folded
from .rules import check_cast, is_safe, may_give_null, result_type


def _lower_cast(term: Apply, value: Expression) -> Expression:
    (child,) = term.children
    if type(child) is Literal and (result := folded(child.value, child.type, term.type)) is not None:
        return constant(result, term.type)
    return Caster(term.options, term.place).convert(value, child.type, term.type)


def _lower_shown(term: Apply, value: Expression) -> Expression:
    from .writing import Writer

    return Writer(term.options, is_shown=True).write_or_null(value, term.children[0].type)


CAST = Operation("cast", _lower_cast)
_NAMED_TIMES = ("yesterday", "today", "tomorrow", "now", "epoch")
_SHOWN = Operation("shown", _lower_shown, strict=False)


def _named_time(name: str, kind: DataType, mode: Mode) -> Term:
    """A literal may name a time. A column's text may not."""
    time: Term = Literal(time_ns() // 1000, t.TIMESTAMP)
    if name == "epoch":
        time = Literal(0, kind)
    elif name != "now":
        today = constant_value(_cast(time, t.DATE, mode, None, False))
        time = Literal(today + _NAMED_TIMES.index(name) - 1, t.DATE)
    return Apply(CAST, (time,), kind, nullable=True, options=mode)


def _cast(term: Term, kind: DataType, mode: Mode, place: Place, is_written: bool) -> Term:
    source = term.type
    is_certain = is_safe(source, kind)
    gives_null = may_give_null(source, kind) or (mode.is_try and not is_certain)
    if type(term) is Literal:
        if term.value is None:
            return Literal(None, kind)
        if source is t.STRING and isinstance(kind, DATES_AND_TIMESTAMPS) and term.value.strip().lower() in _NAMED_TIMES:
            return _named_time(term.value.strip().lower(), kind, mode)
        if (value := folded(term.value, source, kind)) is not None:
            # A literal is never nullable, and an integer one has only the digits that it needs.
            if not gives_null and not (is_written and kind in BITS):
                return Literal(value, kind)
            is_certain = True
    has_interval = isinstance(source, t.AnsiIntervalType) or isinstance(kind, t.AnsiIntervalType)
    may_raise = not is_certain and not mode.is_try and (mode.ansi or has_interval or isinstance(source, t.VariantType))
    return Apply(
        CAST, (term,), kind, nullable=term.nullable or gives_null, options=mode, may_raise=may_raise, place=place
    )


def cast(term: Term, kind: DataType, settings: SqlSettings, place: Place = None, *, is_try: bool = False) -> Term:
    """A CAST that the user wrote."""
    if term.type == kind:
        return term
    mode, kind = mode_of(settings, is_try), result_type(kind, is_try)
    check_cast(term.type, kind, mode, place)
    return term if term.type == kind else _cast(term, kind, mode, place, True)


def coerce(term: Term, kind: DataType, settings: SqlSettings, place: Place = None) -> Term:
    """The implicit cast to a type that `coercion` has found."""
    if term.type == kind:
        return term
    return _cast(term, kind, mode_of(settings), place, False)


def shown(term: Term, settings: SqlSettings) -> Term:
    return Apply(_SHOWN, (term,), t.STRING, nullable=False, options=mode_of(settings))


def text_of(value: Any, kind: DataType, zone: str = "UTC") -> str:
    """A stored value, as `show` prints it."""
    term = Apply(_SHOWN, (Literal(value, kind),), t.STRING, options=Mode(True, zone))
    return evaluate(_lower_shown(term, constant(value, kind)), term)
