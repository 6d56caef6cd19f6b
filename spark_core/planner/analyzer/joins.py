"""Joins, lateral views and the names that they give."""

from __future__ import annotations

from .. import plans as p
from .. import syntax as s
from ..functions.collating import collations_in, comparable
from ..functions.logic import conjunction
from ..functions.registry import Call
from ..logic import conjuncts
from ..row_terms import Generator, Subquery
from ..terms import AGGREGATE, GENERATOR, SUBQUERY, WINDOW, Attribute, Term, rewrite
from .context import Analysis, Correlation, analyzes, mistake
from .expressions import condition_of, refuse, resolve
from .scopes import Output, Relation, Scope, quoted, scope_of
from .selects import Item, generate, project
from .stars import resolved
from .subqueries import attach_subqueries, filter_by


def _side(relation: Relation, taken: set[Attribute], twins: set[object], may_be_null: bool) -> Relation:
    """The relation with no attribute that is taken, and with nullable ones if the join may pad it."""
    names: dict[Attribute, Attribute] = {}
    for column in (*relation.columns, *relation.hidden):
        old = column.attribute
        if old not in names:
            names[old] = old.fresh(may_be_null) if old in taken or (may_be_null and not old.nullable) else old

    def moved(columns: tuple[Output, ...]) -> tuple[Output, ...]:
        return tuple(
            own._replace(
                attribute=names[own.attribute], sides=(*own.sides, relation) if own.identity in twins else own.sides
            )
            if names[own.attribute] is not own.attribute or own.identity in twins
            else own
            for own in columns
        )

    plan = p.Rename(relation.plan, {new: old for old, new in names.items()})
    return Relation(plan, moved(relation.columns), (relation,), moved(relation.hidden))


def _tell_sides_apart(condition: s.Expression, scope: Scope) -> s.Expression:
    """In `a.id == a.id`, which can only mean one side each, the first is the left and the second the right."""
    if not isinstance(condition, s.Call):
        return condition
    match condition.arguments:
        case (s.Bound() as first, s.Bound() as second) if condition.name in ("=", "<=>"):
            firsts, seconds = scope.candidates(first), scope.candidates(second)
            if len(firsts) > 1 and firsts == seconds:
                return condition.but(arguments=(resolved(firsts[0]), resolved(seconds[-1])))
    return condition.but(arguments=tuple([_tell_sides_apart(own, scope) for own in condition.arguments]))


def _using(names: tuple[str, ...], side: Relation, which: str, query: s.Join, analysis: Analysis) -> list[Output]:
    columns = []
    for name in names:
        found = scope_of(side, analysis).in_relation(side.but(hidden=()), (name,), query.place)
        if not found or not found.output:
            known = ", ".join(quoted([column.name]) for column in side.columns)
            message = f"The {which} side of the join has no column {quoted([name])}. It has {known}."
            raise mistake(query.place, message, "UNRESOLVED_USING_COLUMN_FOR_JOIN")
        columns.append(found.output)
    return columns


def _same(call: Call, left: Term, right: Term) -> Term:
    """Strings of two collations are refused."""
    is_alike = collations_in(left.type) == collations_in(right.type)
    return call.to("=", *map(comparable, (left, right))) if is_alike else call.to("=", left, right)


def _joined(left: p.Plan, right: p.Plan, kind: str, condition: Term, arguments: dict[Attribute, Term] | None) -> p.Plan:
    if condition.traits & SUBQUERY and kind == "inner":
        return filter_by(p.Join(left, right, kind, (), arguments), condition)
    sides = [left, right]

    def attached(term: Term) -> Term | None:
        if type(term) is not Subquery:
            return None
        for position, side in enumerate(sides):
            if term.reads <= side.provides:
                sides[position], (value,) = attach_subqueries(side, [term])
                return value
        raise mistake(
            None,
            "A subquery in the condition of this kind of join cannot read both of its sides.",
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
        )

    conditions = tuple(conjuncts(rewrite(condition, attached) if condition.traits & SUBQUERY else condition))
    if kind == "right":
        return p.Join(sides[1], sides[0], "left", conditions)
    return p.Join(sides[0], sides[1], kind, conditions, arguments)


@analyzes(s.Join)
def join(query: s.Join, analysis: Analysis) -> Relation:
    kind = "inner" if query.kind == "cross" else query.kind
    first, outer = analysis.relation(query.left), None
    if query.is_lateral:
        if kind not in ("inner", "left"):
            raise mistake(query.place, f"A lateral join is inner or left, not {kind}.", "INVALID_LATERAL_JOIN_TYPE")
        outer = Correlation(scope_of(first, analysis))
    second = (analysis.but(outer=outer) if outer else analysis).relation(query.right)
    twins = {own.identity for own in (*first.columns, *first.hidden)} & {
        own.identity for own in (*second.columns, *second.hidden)
    }
    left = _side(first, set(), twins, kind in ("right", "full"))
    right = _side(second, set(left.plan.provides), twins, kind in ("left", "full"))
    both = Relation(left.plan, left.columns + right.columns, (first, second), left.hidden + right.hidden)

    using, call = query.using, Call("join", (), analysis.settings, query.place)
    if query.is_natural:
        shared = {analysis.fold(own.name) for own in right.columns}
        using = tuple(dict.fromkeys(own.name for own in left.columns if analysis.fold(own.name) in shared))
    lefts, rights = (
        _using(using or (), left, "left", query, analysis),
        _using(using or (), right, "right", query, analysis),
    )
    condition = conjunction([_same(call, a.attribute, b.attribute) for a, b in zip(lefts, rights, strict=True)])
    if query.condition:
        scope = scope_of(both, analysis)
        written = _tell_sides_apart(query.condition, scope) if twins else query.condition
        condition = condition_of(written, scope, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
        refuse(condition, AGGREGATE | WINDOW | GENERATOR, "a join's condition", query.place)
    arguments = outer and {parameter: term for term, parameter in outer.parameters.items()}
    plan = _joined(left.plan, right.plan, kind, condition, arguments or None)

    keys = rights if kind == "right" else lefts
    if kind == "full":
        merged = [
            Item(call.to("coalesce", a.attribute, b.attribute), (a.name,)) for a, b in zip(lefts, rights, strict=True)
        ]
        plan, keys, _ = project(plan, merged)
    if kind in ("semi", "anti"):
        both, rights = left, []
    if not using:
        return both.but(plan=plan)
    others = [own for own in both.columns if not any(own is key for key in (*lefts, *rights))]
    hidden = [own for own in (*lefts, *rights) if not any(own is key for key in keys)]
    return Relation(plan, (*keys, *others), (first, second), (*hidden, *both.hidden))


@analyzes(s.LateralView)
def lateral_view(query: s.LateralView, analysis: Analysis) -> Relation:
    source, place = analysis.relation(query.child), query.generator.place
    generator = resolve(query.generator, scope_of(source, analysis))
    if type(generator) is not Generator:
        raise mistake(place, f"{query.generator.name} gives no rows.", "UNSUPPORTED_GENERATOR.NOT_GENERATOR")
    plan, (items,) = attach_subqueries(source.plan, generator.children)
    generator = Generator(
        items, generator.type, generator.nullable, generator.spread, generator.is_outer or query.is_outer
    )
    plan, columns, _ = project(*generate(plan, generator, query.columns or (), place))
    return source.over(plan, columns=(*source.columns, *[own._replace(qualifier=(query.name,)) for own in columns]))
