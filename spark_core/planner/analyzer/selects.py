"""SELECT, and the other ways to choose a relation's columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from spark_core import datatypes as t
from spark_core.errors.places import Place

from .. import plans as p
from .. import syntax as s
from ..row_terms import Generator
from ..terms import AGGREGATE, GENERATOR, SUBQUERY, WINDOW, Attribute, Term
from .context import Analysis, analyzes, mistake
from .expressions import condition_of, identifier, place_of, refuse, resolve, resolve_column
from .grouping import Grouper
from .names import column_name
from .scopes import Output, Relation, Scope, new_output, quoted, scope_of, unresolved
from .stars import expand_all
from .subqueries import attach_subqueries, filter_by, never_unknown
from .time_windows import with_time_window
from .windows import attach_windows

ONE_ROW = Relation(p.OneRow(), ())
_NEEDS_A_NODE = GENERATOR | SUBQUERY | WINDOW


class Item(NamedTuple):
    term: Term
    names: tuple[str, ...]  # none for a generator that keeps its own
    source: Output | None = None  # the column that it passes on
    metadata: dict[str, Any] | None = None
    place: Place = None


def resolve_item(expression: s.Expression, scope: Scope) -> Item:
    place = place_of(expression)
    if isinstance(expression, s.Call) and expression.name == "identifier" and len(expression.arguments) == 1:
        expression = s.Name(identifier(expression.arguments[0], scope), place)
    if isinstance(expression, s.Alias):
        item = (
            resolve_item(expression.value, scope)
            if isinstance(expression.value, s.Name | s.Bound | s.Resolved)
            else None
        )
        term = item.term if item else resolve(expression.value, scope)
        if len(expression.names) > 1 and type(term) is not Generator:
            raise mistake(place, "Only a generator takes several names.", "MULTI_ALIAS_WITHOUT_GENERATOR")
        metadata = item.metadata if item and expression.metadata is None else expression.metadata
        return Item(term, expression.names, None, metadata, place)
    source = None
    if isinstance(expression, s.Name | s.Bound):
        term, source, _ = resolve_column(expression, scope)
    else:
        term, source = resolve(expression, scope), expression.output if isinstance(expression, s.Resolved) else None
    names = () if type(term) is Generator else (column_name(expression, scope),)
    return Item(term, names, source, source and source.metadata, place)


def generate(plan: p.Plan, generator: Generator, names: Sequence[str], place: Place) -> tuple[p.Plan, list[Item]]:
    item = Attribute("item", generator.type, generator.nullable or generator.is_outer)
    position = Attribute("position", t.INTEGER, generator.is_outer)
    columns = generator.spread(item, position)
    if names and len(names) != len(columns):
        message = f"This generator gives {len(columns)} columns, and {len(names)} names were given."
        raise mistake(place, message, "UDTF_ALIAS_NUMBER_MISMATCH")
    items = [Item(term, (names[number] if names else name,)) for number, (name, term) in enumerate(columns)]
    return p.Generate(plan, generator.children[0], {item: 0, position: 1}, generator.is_outer), items


def project(plan: p.Plan, items: Sequence[Item]) -> tuple[p.Plan, list[Output], dict[Term, Attribute]]:
    """Gives the plan, its columns, and the attribute of each term that had to be computed."""
    if any(item.term.traits & _NEEDS_A_NODE for item in items):
        plan, terms = attach_windows(*attach_subqueries(plan, [never_unknown(item.term) for item in items]))
        given, items = zip(items, terms, strict=True), []
        for item, term in given:
            if type(term) is Generator:
                plan, columns = generate(plan, term, item.names, item.place)
                items += columns
            else:
                refuse(term, GENERATOR, "another expression", item.place, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS")
                items.append(item._replace(term=term))
    defined: dict[Term, Attribute] = {}
    outputs = []
    for term, (name,), source, metadata, _ in items:
        is_passed = (source and term is source.attribute) or (type(term) is Attribute and term in plan.provides)
        attribute = term if is_passed and isinstance(term, Attribute) else defined.get(term)
        attribute = attribute or defined.setdefault(term, Attribute(name, term.type, term.nullable))
        outputs.append(Output(name, attribute, *source[2:]) if source else new_output(name, attribute, metadata))
    return p.extended(plan, {attribute: term for term, attribute in defined.items()}), outputs, defined


def _group_keys(grouping: s.Grouping, items: list[Item], scope: Scope) -> list[Term]:
    if grouping.keys is None:
        return [item.term for item in items if not item.term.traits & AGGREGATE]
    keys = []
    for key in grouping.keys:
        if isinstance(key, s.Value) and key.type == t.INTEGER and grouping.has_positions:
            if not 1 <= key.value <= len(items):
                raise mistake(None, f"There is no column {key.value} among {len(items)}.", "GROUP_BY_POS_OUT_OF_RANGE")
            item = items[key.value - 1]
            term = refuse(item.term, AGGREGATE, "GROUP BY", item.place, "GROUP_BY_POS_AGGREGATE")
        else:
            term = refuse(resolve(key, scope), AGGREGATE, "GROUP BY", place_of(key), "GROUP_BY_AGGREGATE")
        keys.append(refuse(term, WINDOW | GENERATOR, "GROUP BY", place_of(key)))
    return keys


@analyzes(s.Select)
def select(query: s.Select, analysis: Analysis) -> Relation:
    source = analysis.relation(query.child) if query.child else ONE_ROW
    source, query = with_time_window(source, query, analysis)
    aliases: dict[str, list[Term]] = {}
    windows = {analysis.fold(name): window for name, window in query.windows}
    scope = Scope(analysis, (source,), aliases=aliases, windows=windows)
    items = []
    for expression in expand_all(query.items, scope):
        items.append(item := resolve_item(expression, scope))
        if isinstance(expression, s.Alias) and type(item.term) is not Generator:
            aliases.setdefault(analysis.fold(item.names[0]), []).append(item.term)
    qualify = query.qualify and condition_of(query.qualify, scope)

    plan, grouper = source.plan, None
    if query.grouping or query.having or any(item.term.traits & AGGREGATE for item in items):
        grouping = query.grouping or s.Grouping(())
        keys = _group_keys(grouping, items, scope)
        grouper = Grouper(source, keys, None if grouping.sets == ((),) else grouping.sets)
        having = query.having and _having(query.having, grouper, scope)
        ungrouped = "UNRESOLVED_ALL_IN_GROUP_BY" if grouping.keys is None and not keys else None
        items = [item._replace(term=grouper.lift(item.term, item.place, ungrouped)) for item in items]
        qualify = qualify and grouper.lift(qualify, None)
        plan = filter_by(grouper.build(), having) if having else grouper.build()
    if qualify:
        plan, (qualify, *terms) = attach_windows(*attach_subqueries(plan, [qualify, *[item.term for item in items]]))
        plan, items = (
            p.Filter(plan, (qualify,)),
            [item._replace(term=term) for item, term in zip(items, terms, strict=True)],
        )
    plan, columns, defined = project(plan, items)
    return Relation(plan, tuple(columns), (source,), (), source, grouper, defined)


def _having(condition: s.Expression, grouper: Grouper, scope: Scope) -> Term:
    """Outside aggregates, an alias wins over a column of the same name that is not grouped by."""
    shadowed = tuple(
        column
        for column in grouper.source.columns
        if column.attribute in grouper.keys or scope.analysis.fold(column.name) not in (scope.aliases or ())
    )
    outside = scope.but(levels=(grouper.source.but(columns=shadowed),), for_aggregates=scope)
    term = refuse(condition_of(condition, outside), WINDOW | GENERATOR, "HAVING", place_of(condition))
    return grouper.lift(term, place_of(condition), "UNRESOLVED_COLUMN.WITH_SUGGESTION")


@analyzes(s.WithColumns)
def with_columns(query: s.WithColumns, analysis: Analysis) -> Relation:
    source, query = with_time_window(analysis.relation(query.child), query, analysis)
    fold = analysis.fold
    aliases: dict[str, list[Term]] = {}
    scope, items = Scope(analysis, (source,), aliases=aliases), []
    for alias in query.columns:
        if fold(alias.names[0]) in aliases:
            raise mistake(place_of(alias), f"{quoted(alias.names)} is given twice.", "COLUMN_ALREADY_EXISTS")
        items.append(item := resolve_item(alias, scope))
        refuse(item.term, AGGREGATE, "withColumn without a window", item.place, "MISSING_GROUP_BY")
        aliases[fold(alias.names[0])] = [item.term]
    plan, outputs, defined = project(source.plan, items)
    new = {fold(output.name): output for output in outputs}
    added = [
        output
        for name, output in new.items()
        if all(fold(c.name) != name for c in source.by_name.get(name.lower(), ()))
    ]
    if added and query.only_replaces:
        raise unresolved([added[0].name], source.columns, None)
    kept = source.columns if len(added) == len(new) else [new.get(fold(c.name), c) for c in source.columns]
    return Relation(plan, (*kept, *added), (source,), source.hidden, source, None, defined)


@analyzes(s.Drop)
def drop(query: s.Drop, analysis: Analysis) -> Relation:
    source, fold = analysis.relation(query.child), analysis.fold
    scope, names, outputs = scope_of(source, analysis), set(), []
    for column in query.columns:
        if isinstance(column, str):
            names.add(fold(column))
        elif isinstance(column, s.Bound):
            outputs += scope.candidates(column)[:1]
        elif isinstance(column, s.Name) and (found := scope.find(column.parts, column.place)) and not found.fields:
            outputs += [found.output] if found.output else []
    dropped = {(output.identity, output.attribute) for output in outputs}
    kept = [
        own for own in source.columns if fold(own.name) not in names and (own.identity, own.attribute) not in dropped
    ]
    return Relation(source.plan, tuple(kept), (source,), (), source)
