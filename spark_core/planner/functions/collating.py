"""Collated strings as plain ones that compare by their bytes."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.expressions.tree import Expression

from ..terms import Apply, Operation, Term
from .kinds import parts_of
from .leaves import with_leaf_types, with_leaves

_RIGHT = 2


def collations_in(kind: DataType) -> set[str]:
    """Other than the default."""
    if isinstance(kind, t.AtomicType):
        return {kind.collation} if isinstance(kind, t.StringType) and kind is not t.STRING else set()
    return {name for part in parts_of(kind) for name in collations_in(part)}


def with_collation(kind: DataType, text_type: DataType = t.STRING) -> DataType:
    return with_leaf_types(kind, lambda leaf: text_type if isinstance(leaf, t.StringType) else leaf)


def _key(value: Expression, kind: DataType) -> Expression:
    from spark_core.expressions.python import STR_CASES, STR_REPLACE
    from spark_core.expressions.sql import numbers as n
    from spark_core.expressions.sql.texts import TRIM, text

    if not isinstance(kind, t.StringType) or kind is t.STRING:
        return value
    if kind.collation.endswith("_RTRIM"):
        value = TRIM(value, text(" "), constants=(_RIGHT,))
    if not kind.collation.startswith("UTF8_"):
        from spark_core.expressions.sql.callbacks import by_row

        from .icu_collations import collator, sort_key

        collator(kind.collation)
        return by_row(sort_key, value.shape, value, given=(kind.collation,))
    if "LCASE" in kind.collation:
        value = STR_REPLACE(STR_CASES["lower"](value), text("ς"), text("σ"), n.whole(-1))
    return value


def collated(value: Expression, kind: DataType) -> Expression:
    return with_leaves(value, kind, _key) if collations_in(kind) else value


_KEY = Operation("collation_key", lambda term, value: collated(value, term.children[0].type))


def comparable(term: Term) -> Term:
    return Apply(_KEY, (term,), with_collation(term.type)) if collations_in(term.type) else term
