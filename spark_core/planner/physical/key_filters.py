"""The keys that one side of a join has, as a filter on the other side, as near its scan as it can get."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core._kernels.joining import KeySet
from spark_core.expressions.registry import Function
from spark_core.expressions.tree import BOOL, Expression

from ..functions.casts import CAST
from ..terms import Attribute, Term, is_applied
from ..values import all_of, is_present, present

# A filter that is expected to pass more than this share of the rows is not worth a test.
MOST_PASSED = 0.7

_MAY_HOLD = Function("keys.may_hold", None, BOOL, lambda keys: keys, cheap=True)


class KeyFilter(NamedTuple):
    """Rows whose attribute is not among the keys may be dropped, and need not be."""

    attribute: Attribute
    keys: KeySet

    def test(self, value: Expression) -> Expression:
        return all_of([_MAY_HOLD(present(value), constants=(self.keys,)), is_present(value)])


def stored_alike(term: Term) -> Attribute | None:
    """The attribute whose stored values the term has."""
    while is_applied(term, CAST) and term.type is t.LONG and isinstance(term.children[0].type, t.IntegralType):
        term = term.children[0]
    return term if isinstance(term, Attribute) else None


def translated(filters: Sequence[KeyFilter], terms: Mapping[Attribute, Term]) -> list[KeyFilter]:
    """Those on attributes that stand for others, as filters on the others."""
    found = [(stored_alike(terms[own.attribute]), own.keys) for own in filters if own.attribute in terms]
    return [KeyFilter(attribute, keys) for attribute, keys in found if attribute]
