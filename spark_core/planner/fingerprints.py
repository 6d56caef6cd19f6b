"""Values that are equal for plans that differ only in their names."""

from collections.abc import Hashable
from typing import Any

from spark_core.errors.depth import deep_recursion
from spark_core.sources.ranges import RangeTable

from . import plans as p
from .analyzer import Relation
from .terms import Attribute, Term

_NOT_MEANING = ("__weakref__", "place")


def fingerprint(relation: Relation) -> Hashable:
    numbers: dict[Any, int] = {}  # for attributes, and for each distinct form, so that shared parts count once
    known: dict[Term | p.Plan, int] = {}

    def form(value: Any) -> Hashable:
        if isinstance(value, Term | p.Plan):
            if value not in known:
                known[value] = numbers.setdefault(inside(value), len(numbers))
            return known[value]
        if isinstance(value, dict | tuple | list):
            return tuple([form(item) for item in (value.items() if isinstance(value, dict) else value)])
        return form(vars(value)) if isinstance(value, RangeTable) else repr(value) if type(value) is float else value

    def inside(node: Term | p.Plan) -> tuple[Any, ...]:
        if isinstance(node, Attribute):
            return Attribute, node.type, len(known)
        if isinstance(node, p.Plan):
            return type(node), form([getattr(node, name) for name in node.fields])
        own = [getattr(node, name) for name in node.__slots__ if name not in _NOT_MEANING]
        return type(node), node.type, form(own), form(node.children)

    with deep_recursion:
        ends = form((relation.plan, relation.attributes))
    return tuple(numbers), ends
