"""`collate`, and how other functions take collated strings. One that is not listed here refuses them."""

from __future__ import annotations

import re

from spark_core import datatypes as t

from ..terms import Apply, Literal, Operation, Term, is_applied
from .coercion import expect, fixed
from .collating import collations_in, comparable, with_collation
from .declaring import composed
from .failing import not_built
from .registry import Call, Function
from .strings.caseless import SEARCHING, bind_caseless

_NAME = r"(UTF8_(BINARY|LCASE)|(UNICODE|[A-Z]{2,3}(_[A-Z]{4})?(_[A-Z]{3})?)(_C[IS]|_A[IS]){0,2})(_RTRIM)?"
# These compare their strings' keys.
_COMPARING = "= != < <= > >= <=> equal_null in between"
_MATCHING = "contains startswith endswith like ilike"
# A collation makes no difference to these, and their strings keep it.
_BLIND = (
    "ascii base64 bit_length char_length character_length concat concat_ws crc32 elt encode format_string hex lcase "
    "left len length lower lpad md5 octet_length overlay printf repeat reverse right rpad sha sha1 sha2 soundex substr "
    "substring ucase upper array_join listagg string_agg to_date to_timestamp try_to_date try_to_timestamp url_encode"
)
# These only move values, or compare them through `keys`.
_GENERIC = (
    "coalesce nvl ifnull nvl2 if when array array_append array_prepend array_insert array_contains array_position "
    "array_remove array_union array_intersect array_except arrays_overlap"
)
_UNMIXED = (
    "collate collation typeof string to_pretty_string isnull isnotnull struct named_struct count count_if first "
    "first_value last last_value any_value min max min_by max_by mode collect_list array_agg collect_set lag lead "
    "nth_value explode explode_outer posexplode posexplode_outer inline inline_outer size cardinality array_size get "
    "array_distinct array_compact array_max array_min sort_array array_sort slice flatten transform filter exists "
    "forall map_keys map_values map_entries grouping grouping_id with_field drop_fields to_json to_csv"
)
_COLLATE = Operation("collate", lambda _, value: value)


def _relabelled(term: Term, text_type: t.DataType) -> Term:
    kind = with_collation(term.type, text_type)
    return term if kind == term.type else Apply(_COLLATE, (term,), kind)


@composed("collate", 2)
def _collate(call: Call, value: Term, _: Term) -> Term:
    name = (fixed(call, 1, t.STRING).value or "").upper().removeprefix("SYSTEM.BUILTIN.")
    if not re.fullmatch(_NAME, name):
        raise call.error(f"There is no collation {name}. One such is UTF8_LCASE.", "COLLATION_INVALID_NAME")
    if not name.startswith(("UTF8", "UNICODE")):
        name = re.sub(r"^([A-Z]+)(_[A-Z]{4}(?![A-Z]))?", lambda own: own[1].lower() + (own[2] or "").title(), name)
    value = value if isinstance(value.type, t.StringType) else expect(call, 0, t.STRING)
    return Apply(_COLLATE, (value,), t.StringType(re.sub("_[CA]S", "", name)), options="explicit")


@composed("collation", 1)
def _collation(call: Call, value: Term) -> Term:
    kind = value.type if isinstance(value.type, t.StringType) else expect(call, 0, t.STRING).type
    return Literal(f"SYSTEM.BUILTIN.{getattr(kind, 'collation', '')}", t.STRING)


def _shared(call: Call) -> t.StringType:
    """One that is written wins over that of a column."""
    written = {
        getattr(own.type, "collation", "")
        for own in call.arguments
        if is_applied(own, _COLLATE) and own.options  # type: ignore[attr-defined]
    }
    names = written or {name for own in call.arguments for name in collations_in(own.type)}
    if len(names) > 1:
        words = f"`{call.name}` is given the collations {' and '.join(sorted(names))}. Choose one with COLLATE."
        raise call.error(words, "COLLATION_MISMATCH.EXPLICIT" if written else "INDETERMINATE_COLLATION_IN_EXPRESSION")
    return t.StringType(names.pop())


def bind_collated(function: Function, call: Call) -> Term:
    name = f" {call.name} "
    if name in f" {_UNMIXED} ":
        return function.bind(call)
    shared = _shared(call)
    arguments = call.arguments = [_relabelled(own, shared) for own in call.arguments]
    is_matched = name in f" {_MATCHING} " and shared.collation in ("UTF8_BINARY", "UTF8_LCASE") and len(arguments) == 2
    if is_matched or name in f" {_COMPARING} ":
        call.arguments = list(map(comparable, arguments))
    elif name in f" {_BLIND} " or (call.name in ("trim", "ltrim", "rtrim") and len(arguments) == 1):
        call.arguments = [_relabelled(own, t.STRING) for own in arguments]
        return _relabelled(function.bind(call), shared)
    elif call.name in SEARCHING and shared.collation == "UTF8_LCASE":
        call.arguments = [_relabelled(own, t.STRING) for own in arguments]
        return _relabelled(bind_caseless(function, call), shared)
    elif shared is not t.STRING and name not in f" {_GENERIC} ":
        raise not_built(f"`{call.name}` for strings of the collation {shared.collation}", call.place)
    return function.bind(call)
