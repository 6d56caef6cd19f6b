"""Set operations, and WITH."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from spark_core import datatypes as t
from spark_core.errors.places import Place

from .. import plans as p
from .. import syntax as s
from ..functions.aggregation import count_where, repeats
from ..functions.coercion import coerce, common_type
from ..functions.comparisons import null_safe_equal
from ..functions.logic import case, is_null, negation
from ..functions.nested import field_of, struct_of_terms
from ..functions.registry import Call
from ..terms import FALSE, TRUE, Attribute, Literal, Term
from .context import Analysis, analyzes, mistake
from .expressions import refuse_maps
from .scopes import Output, Relation, new_output, quoted

Side = tuple[p.Plan, list[Term]]


def _named_attributes(side: Side, names: Sequence[str]) -> tuple[p.Plan, list[Attribute]]:
    plan, terms = side
    attributes = [
        own if isinstance(own, Attribute) else Attribute(name, own.type, own.nullable)
        for own, name in zip(terms, names, strict=True)
    ]
    return p.extended(
        plan, {new: old for new, old in zip(attributes, terms, strict=True) if new is not old}
    ), attributes


def _widened(
    sides: Sequence[Side], names: Sequence[str], analysis: Analysis, place: Place
) -> list[tuple[p.Plan, list[Attribute]]]:
    if len(sides[0][1]) != len(sides[1][1]):
        message = f"The first side has {len(sides[0][1])} columns, and the second has {len(sides[1][1])}."
        raise mistake(place, message, "NUM_COLUMNS_MISMATCH")
    kinds = []
    for name, first, second in zip(names, sides[0][1], sides[1][1], strict=True):
        kinds.append(kind := common_type([first.type, second.type], analysis.settings))
        if kind is None:
            both = f"{first.type.simpleString()} on one side and {second.type.simpleString()} on the other"
            message = f"{quoted([name])} is {both}."
            raise mistake(place, message, "INCOMPATIBLE_COLUMN_TYPE")
    return [
        _named_attributes(
            (
                plan,
                [coerce(own, kind, analysis.settings, place) for own, kind in zip(terms, kinds, strict=True) if kind],
            ),
            names,
        )
        for plan, terms in sides
    ]


def _by_name(
    firsts: list[tuple[str, Term]], seconds: list[tuple[str, Term]], query: s.SetOperation, analysis: Analysis
) -> list[tuple[str, Term, Term]]:
    """Pairs columns, and the fields of structs, by their names."""
    fold, pairs = analysis.fold, []
    for side in (firsts, seconds):
        if len({fold(name) for name, _ in side}) < len(side):
            raise mistake(
                query.place, "A side of a union by name has two columns of one name.", "COLUMN_ALREADY_EXISTS"
            )
    others = {fold(name): (name, term) for name, term in seconds}
    for name, first in firsts:
        if fold(name) not in others and not query.allows_missing:
            message = f"The second side has no {quoted([name])}. allowMissingColumns=True fills it with nulls."
            raise mistake(query.place, message, "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES")
        second = others.pop(fold(name), (name, Literal(None, first.type)))[1]
        if (
            isinstance(first.type, t.StructType)
            and isinstance(second.type, t.StructType)
            and first.type.names != second.type.names
        ):
            fields = _by_name(_fields(first), _fields(second), query, analysis)
            names = [field[0] for field in fields]
            _, lefts, rights = zip(*fields, strict=True)
            pairs.append((name, _rebuilt(first, lefts, names), _rebuilt(second, rights, names)))
        else:
            pairs.append((name, first, second))
    if others and not query.allows_missing:
        raise mistake(query.place, f"The first side has no {quoted([next(iter(others))])}.", "NUM_COLUMNS_MISMATCH")
    return pairs + [(name, Literal(None, term.type), term) for name, term in others.values()]


def _fields(struct: Term) -> list[tuple[str, Term]]:
    assert isinstance(struct.type, t.StructType)
    return [(name, field_of(struct, position)) for position, name in enumerate(struct.type.names)]


def _rebuilt(old: Term, fields: Sequence[Term], names: Sequence[str]) -> Term:
    new = struct_of_terms(fields, names)
    return case(is_null(old), Literal(None, new.type), new) if old.nullable else new


def _union(sides: Sequence[tuple[p.Plan, list[Attribute]]]) -> p.Union:
    columns = zip(*[attributes for _, attributes in sides], strict=True)
    return p.Union(
        tuple([plan for plan, _ in sides]), {own[0].fresh(any(a.nullable for a in own)): own for own in columns}
    )


def _with_duplicates(
    kind: str, sides: list[tuple[p.Plan, list[Attribute]]], call: Call
) -> tuple[p.Plan, list[Attribute]]:
    """Counts each row on both sides, and repeats it as often as is left."""
    marks = [Attribute("is_first", t.BOOLEAN, False) for _ in sides]
    union = _union(
        [
            (p.Extend(plan, {mark: value}), [*own, mark])
            for (plan, own), mark, value in zip(sides, marks, (TRUE, FALSE), strict=True)
        ]
    )
    *columns, is_first = union.columns
    counts = {Attribute("count", t.LONG, False): count_where(own) for own in (is_first, negation(is_first))}
    groups = p.Aggregate(union, {own.fresh(): own for own in columns}, counts)
    return p.Generate(groups, repeats(call.to("least" if kind == "intersect" else "-", *counts)), {}), list(groups.keys)


@analyzes(s.SetOperation)
def set_operation(query: s.SetOperation, analysis: Analysis) -> Relation:
    left, right = analysis.relation(query.left), analysis.relation(query.right)
    names = [column.name for column in left.columns]
    given: list[Side] = [(left.plan, list(left.attributes)), (right.plan, list(right.attributes))]
    if query.by_name:
        firsts, seconds = ([(own.name, own.attribute) for own in side.columns] for side in (left, right))
        pairs = _by_name(list(firsts), list(seconds), query, analysis)
        names = [name for name, _, _ in pairs]
        given = [(left.plan, [pair[1] for pair in pairs]), (right.plan, [pair[2] for pair in pairs])]
    sides = _widened(given, names, analysis, query.place)
    plan: p.Plan
    if query.kind == "union":
        plan = _union(sides)
        attributes = plan.defines
    elif query.keeps_duplicates:
        plan, attributes = _with_duplicates(query.kind, sides, Call(query.kind, (), analysis.settings))
    else:
        (plan, attributes), others = sides[0], p.Rename(sides[1][0], {own.fresh(): own for own in sides[1][1]})
        conditions = tuple([null_safe_equal(a, b) for a, b in zip(attributes, others.names, strict=True)])
        plan = p.Join(plan, others, "semi" if query.kind == "intersect" else "anti", conditions)
    if query.kind != "union":
        refuse_maps(attributes, query.place)
    if query.kind == "intersect":
        narrowed = [
            Attribute(a.name, a.type, b.nullable and c.nullable)
            for a, b, c in zip(attributes, sides[0][1], sides[1][1], strict=True)
        ]
        plan, attributes = p.Rename(plan, dict(zip(narrowed, attributes, strict=True))), narrowed
    columns = [
        Output(own.name, new, own.identity, (), own.metadata)
        for own, new in zip(left.columns, attributes, strict=False)
    ]
    columns += map(new_output, names[len(columns) :], attributes[len(columns) :])
    result = Relation(plan, tuple(columns), (left, right))
    return (
        result
        if query.keeps_duplicates
        else analysis.relation(s.Distinct(s.Analyzed(result))).but(below=None, grouper=None)
    )


def _recursive(definition: s.Definition, union: s.SetOperation, analysis: Analysis) -> Relation:
    anchor = analysis.relation(s.Aliased(union.left, definition.name, definition.columns, definition.place))
    previous = p.Previous(object(), {own.fresh(True): position for position, own in enumerate(anchor.attributes)})
    readers: list[Relation] = []

    def named(plan: p.Plan) -> Relation:
        return Relation(
            plan, tuple([own._replace(attribute=new) for own, new in zip(anchor.columns, plan.defines, strict=True)])
        )

    def read() -> Relation:
        readers.append(named(previous))
        return readers[-1]

    step = analysis.but(definitions={**analysis.definitions, analysis.fold(definition.name): read}).relation(
        union.right
    )
    if not readers:
        return analysis.relation(s.Aliased(union, definition.name, definition.columns, definition.place))
    if not union.keeps_duplicates:
        raise mistake(union.place, "A recursive query takes UNION ALL.", "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE")
    if len(readers) > 1:
        raise mistake(definition.place, "A recursive query reads itself once.", "INVALID_RECURSIVE_REFERENCE.NUMBER")
    names = [own.name for own in anchor.columns]
    _widened(
        [(anchor.plan, list(anchor.attributes)), (step.plan, list(step.attributes))], names, analysis, definition.place
    )
    terms = [
        coerce(new, old.type, analysis.settings, definition.place)
        for old, new in zip(anchor.attributes, step.attributes, strict=True)
    ]
    plan, attributes = _named_attributes((step.plan, terms), names)
    columns: dict[Attribute, tuple[Attribute, ...]] = {
        old.fresh(old.nullable or new.nullable): (old, new)
        for old, new in zip(anchor.attributes, attributes, strict=True)
    }
    levels = definition.most_levels or analysis.settings.recursion_levels
    return named(p.Recursive((anchor.plan, plan), columns, previous.token, levels))


def _always(relation: Relation) -> Callable[[], Relation]:
    return lambda: relation


@analyzes(s.With)
def with_definitions(query: s.With, analysis: Analysis) -> Relation:
    seen = set()
    for definition in query.definitions:
        name, body = analysis.fold(definition.name), definition.query
        if name in seen:
            raise mistake(definition.place, f"{quoted([name])} is defined twice.", "DUPLICATED_CTE_NAMES")
        if query.is_recursive and isinstance(body, s.SetOperation) and body.kind == "union":
            relation = _recursive(definition, body, analysis)
        else:
            relation = analysis.relation(s.Aliased(body, definition.name, definition.columns, definition.place))
        seen.add(name)
        analysis = analysis.but(definitions={**analysis.definitions, name: _always(relation)})
    return analysis.relation(query.body)
