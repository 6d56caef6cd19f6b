"""Aggregation: terms of a relation's rows become terms of its groups."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.errors.places import Place

from .. import plans as p
from ..functions.aggregation import GROUPING, GROUPING_ID, by_position
from ..row_terms import Aggregated
from ..terms import AGGREGATE, Apply, Attribute, Literal, Term, rewrite
from .context import mistake
from .scopes import Relation, quoted
from .subqueries import attach_subqueries


class Grouper:
    """Gathers the folds of the terms that it lifts."""

    def __init__(self, source: Relation, keys: Sequence[Term], sets: Sequence[Sequence[int]] | None = None) -> None:
        self.source, self.inputs = source, source.reachable
        self.keys = {
            key: Attribute(getattr(key, "name", "key"), key.type, key.nullable or sets is not None) for key in keys
        }
        self.sets = [{keys[position] for position in members} for members in sets or ()]
        self._set_number = Attribute("grouping_set", t.LONG, False)
        self._known = dict(self.keys)
        for term, attribute in (source.defined or {}).items():
            if attribute in self.keys:
                self._known.setdefault(term, self.keys[attribute])
        self.folds: dict[Aggregated, Attribute] = {}

    def reopened(self) -> Grouper:
        other = copy(self)
        other.folds = dict(self.folds)
        return other

    def lift(self, term: Term, place: Place, condition: str | None = None) -> Term:
        def lifted(term: Term) -> Term | None:
            if term in self._known and not term.is_constant:
                return self._known[term]
            commutes = type(term) is Apply and term.operation.name in ("+", "*", "=") and term.reads
            if commutes and (swapped := self._known.get(term.with_children(term.children[::-1]))):
                return swapped
            if type(term) is Aggregated:
                return self.folds.get(term) or self.folds.setdefault(
                    term, Attribute(term.how, term.type, term.nullable)
                )
            if type(term) is Apply and term.operation in (GROUPING, GROUPING_ID):
                return self._grouping(term)
            if type(term) is Attribute and term in self.inputs:
                raise self._ungrouped(term, place, condition)
            return None if term.traits & AGGREGATE or term.reads else term

        return self._known.get(term) or rewrite(term, lifted)

    def _ungrouped(self, attribute: Attribute, place: Place, condition: str | None) -> AnalysisException:
        name = next((own.name for own in self.source.columns if own.attribute is attribute), attribute.name)
        message = f"{quoted([name])} is neither grouped by nor inside an aggregate, so a group has no one value of it."
        return mistake(place, message, condition or ("MISSING_AGGREGATION" if self.keys else "MISSING_GROUP_BY"))

    def _grouping(self, term: Apply) -> Term:
        if not self.sets:
            raise mistake(term.place, "This needs GROUPING SETS, CUBE or ROLLUP.", "UNSUPPORTED_GROUPING_EXPRESSION")
        keys = list(term.children or self.keys)
        if term.operation is GROUPING_ID and keys != list(self.keys):
            raise mistake(
                term.place, "grouping_id takes all the keys in order, or none.", "GROUPING_ID_COLUMN_MISMATCH"
            )
        if keys[0] not in self.keys:
            raise mistake(term.place, "grouping takes a key of the grouping.", "GROUPING_COLUMN_MISMATCH")
        bits = [sum((key not in members) << shift for shift, key in enumerate(reversed(keys))) for members in self.sets]
        return by_position(self._set_number, bits, term.type)

    def build(self) -> p.Plan:
        plan, terms = attach_subqueries(self.source.plan, [*self.keys, *self.folds])
        keys = dict(zip(self.keys.values(), terms, strict=False))
        folds = dict(zip(self.folds.values(), terms[len(keys) :], strict=True))
        sets = tuple([(*[key in members for key in self.keys], True) for members in self.sets])
        if sets:
            keys[self._set_number] = Literal(0, t.LONG)
        return p.Aggregate(plan, keys, folds, sets or None)  # type: ignore[arg-type]


def lift_late(relation: Relation, terms: list[Term], place: Place) -> tuple[p.Plan, list[Term]]:
    """For a sort or a filter above an aggregation, which may name keys and aggregates that were not selected."""
    grouper = next((level.grouper for level in relation.levels() if level.grouper), None)
    if not grouper or not any(term.traits & AGGREGATE or term.reads & grouper.inputs for term in terms):
        return relation.plan, terms
    wider = grouper.reopened()
    terms = [wider.lift(term, place, "UNRESOLVED_COLUMN.WITH_SUGGESTION") for term in terms]
    if wider.folds == grouper.folds:
        return relation.plan, terms
    first_key = next(iter((*grouper.keys.values(), *grouper.folds.values())), None)

    def rebuilt(plan: p.Plan) -> p.Plan:
        if isinstance(plan, p.Aggregate) and (first_key is None or first_key in plan.provides):
            return wider.build()
        return plan.with_children(rebuilt(plan.children[0]), *plan.children[1:])

    return rebuilt(relation.plan), terms
