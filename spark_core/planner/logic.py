"""Taking conditions apart."""

from .functions.comparisons import EQUAL, NULL_SAFE_EQUAL
from .functions.logic import AND, NOT, OR
from .plans import Attributes
from .terms import NONDETERMINISTIC, TRUE, Apply, Term, is_applied


def conjuncts(condition: Term) -> list[Term]:
    if is_applied(condition, AND):
        return [part for child in condition.children for part in conjuncts(child)]
    return [] if condition is TRUE else [condition]


def disjuncts(condition: Term) -> list[Term]:
    return (
        [part for child in condition.children for part in disjuncts(child)]
        if is_applied(condition, OR)
        else [condition]
    )


def negated(condition: Term) -> Term | None:
    """`x`, if the condition is `NOT x`."""
    return condition.children[0] if is_applied(condition, NOT) else None


def as_key(condition: Term, left: Attributes, right: Attributes) -> tuple[Term, Term, bool] | None:
    """If it equates a term of each side: the left one, the right one, and whether nulls match."""
    if (
        type(condition) is Apply
        and condition.operation in (EQUAL, NULL_SAFE_EQUAL)
        and not condition.traits & NONDETERMINISTIC
    ):
        for a, b in (condition.children, condition.children[::-1]):
            if a.reads and b.reads and a.reads <= left and b.reads <= right:
                return a, b, condition.operation is NULL_SAFE_EQUAL
    return None
