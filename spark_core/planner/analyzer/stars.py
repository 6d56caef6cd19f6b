"""What `*` stands for."""

from __future__ import annotations

import re
from collections.abc import Sequence

from spark_core.datatypes import INTEGER, STRING, StructType

from .. import syntax as s
from ..functions.nested import field_of
from .context import mistake
from .scopes import Output, Scope, quoted, unresolved


def resolved(column: Output) -> s.Resolved:
    return s.Resolved(column.attribute, column.name, column)


def _columns(star: s.Star, scope: Scope) -> list[s.Resolved]:
    if star.relation:
        found = [(scope.find_bound(s.Bound(star.relation, own, star.place)), own) for own in star.relation.columns]
        if lost := [own.name for match, own in found if not match]:
            raise unresolved(lost[:1], scope.columns, star.place)
        return [s.Resolved(match.term, own.name, match.output) for match, own in found if match]
    if not star.qualifier:
        return [resolved(column) for column in scope.columns]
    hidden = [own for level in scope.levels[:1] for own in level.hidden if own.name != "_metadata"]
    if columns := [column for column in (*hidden, *scope.columns) if scope.qualifies(star.qualifier, column)]:
        return [resolved(column) for column in columns]
    if not scope.find(star.qualifier, star.place):
        raise mistake(
            star.place, f"There is no table or struct {quoted(star.qualifier)}.", "CANNOT_RESOLVE_STAR_EXPAND"
        )
    from .expressions import resolve

    value = resolve(s.Name(star.qualifier, star.place), scope)
    if not isinstance(value.type, StructType):
        message = f"Only a struct has fields for `*`, and {quoted(star.qualifier)} is {value.type.simpleString()}."
        raise mistake(star.place, message, "_LEGACY_ERROR_TEMP_1050")
    return [s.Resolved(field_of(value, position), name) for position, name in enumerate(value.type.names)]


def expand(star: s.Star, scope: Scope) -> list[s.Resolved]:
    columns = _columns(star, scope)
    if star.pattern is not None:
        flags = 0 if scope.analysis.settings.case_sensitive else re.IGNORECASE
        columns = [column for column in columns if re.fullmatch(star.pattern, column.name, flags)]
    for name in star.excepted:
        fold, found = scope.analysis.fold, scope.find(name.parts, name.place)
        if found and found.fields:
            from .expressions import resolve

            path = s.Value(".".join(found.fields), STRING)
            columns = [
                s.Resolved(resolve(s.Call("drop_fields", (own, path)), scope), own.name)
                if own.term is found.term
                else own
                for own in columns
            ]
            continue
        kept = [
            own for own in columns if fold(own.name) != fold(name.parts[-1]) or (found and own.term is not found.term)
        ]
        if len(kept) == len(columns):
            raise unresolved(name.parts, scope.columns, name.place)
        columns = kept
    return columns


def expand_all(items: Sequence[s.Expression], scope: Scope) -> list[s.Expression]:
    return [own for item in items for own in (expand(item, scope) if type(item) is s.Star else (item,))]


def expand_arguments(call: s.Call, scope: Scope) -> list[s.Expression]:
    match call.arguments:
        case (s.Star(qualifier=(), pattern=None),) if call.name == "count" and not call.is_distinct:
            return [s.Value(1, INTEGER)]
    return expand_all(call.arguments, scope) if call.name[0].isalpha() else list(call.arguments)
