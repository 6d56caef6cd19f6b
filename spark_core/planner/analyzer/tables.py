"""Where rows come from: tables, VALUES and functions."""

from __future__ import annotations

from time import time_ns

from spark_core import datatypes as t
from spark_core.columnar import zip_batches
from spark_core.datatypes.shapes import WIDE, pack_stored, shape_for, split_wide
from spark_core.sources.memory import MemoryTable
from spark_core.sources.ranges import RangeTable
from spark_core.sources.tables import Table

from .. import plans as p
from .. import syntax as s
from ..functions import find_function
from ..functions.coercion import coerce, common_type, constant_value
from ..functions.logic import QUERY_TIME
from ..row_terms import Generator
from ..terms import AGGREGATE, GENERATOR, SUBQUERY, WINDOW, Attribute, Literal, Term, is_applied, rewrite
from .context import Analysis, analyzes, mistake
from .expressions import constant_of, identifier, refuse, resolve
from .names import own_name
from .scopes import Output, Relation, Scope
from .selects import ONE_ROW


def attributes_of(schema: t.StructType) -> dict[Attribute, int]:
    return {Attribute(own.name, own.dataType, own.nullable): position for position, own in enumerate(schema.fields)}


def scan_of(table: Table) -> Relation:
    schema, shown = t.StructType([*table.schema.fields, *table.hidden]), len(table.schema)
    columns = attributes_of(schema)
    relation = Relation.of(p.Scan(table, columns), columns, schema)
    return relation.but(columns=relation.columns[:shown], hidden=relation.columns[shown:])


@analyzes(s.Analyzed)
def analyzed(query: s.Analyzed, _analysis: Analysis) -> Relation:
    return query.relation


@analyzes(s.TableName)
def table_name(query: s.TableName, analysis: Analysis) -> Relation:
    parts = query.parts if isinstance(query.parts, tuple) else identifier(query.parts, Scope(analysis, ()))
    defined = analysis.definitions.get(analysis.fold(parts[0])) if len(parts) == 1 else None
    return defined() if defined else analysis.catalog.table(parts, query.place)


@analyzes(s.TableAsOf)
def table_as_of(query: s.TableAsOf, analysis: Analysis) -> Relation:
    term, place = resolve(s.Cast(query.value, t.STRING), Scope(analysis, ())), query.table.place
    now = Literal(time_ns() // 1000, t.TIMESTAMP)
    term = rewrite(term, lambda own: now if is_applied(own, QUERY_TIME) else None)
    text = constant_value(refuse(term, AGGREGATE | WINDOW | GENERATOR | SUBQUERY, "AS OF", place))
    if text is None:
        raise mistake(place, "AS OF cannot be null.", "INVALID_TIME_TRAVEL_SPEC")
    assert isinstance(query.table.parts, tuple)
    return analysis.catalog.table_with(query.table.parts, {query.option: text}, place)


@analyzes(s.Aliased)
def aliased(query: s.Aliased, analysis: Analysis) -> Relation:
    source = analysis.relation(query.child)
    columns = source.columns
    if query.columns is not None:
        if len(query.columns) != len(columns):
            message = f"There are {len(columns)} columns, and {len(query.columns)} names were given."
            raise mistake(query.place, message, "ASSIGNMENT_ARITY_MISMATCH")
        columns = tuple(
            own if own.name == name else Output(name, own.attribute, object(), (), own.metadata)
            for own, name in zip(columns, query.columns, strict=True)
        )
    if query.name is None:
        return Relation(source.plan, columns, (source,), (), source)
    return Relation(source.plan, tuple([Output(*own[:3], (query.name,), *own[4:]) for own in columns]), (source,))


def _stored(term: Term) -> object:
    value = constant_value(term)
    return split_wide(value) if isinstance(value, int) and shape_for(term.type) is WIDE else value


@analyzes(s.Values)
def values(query: s.Values, analysis: Analysis) -> Relation:
    scope, place, width = Scope(analysis, ()), query.place, len(query.rows[0])
    if any(len(row) != width for row in query.rows):
        raise mistake(place, "The rows of VALUES differ in length.", "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH")
    fields, columns = [], []
    for position, cells in enumerate(zip(*query.rows, strict=True)):
        terms = [refuse(resolve(cell, scope), AGGREGATE | WINDOW | GENERATOR, "VALUES", place) for cell in cells]
        kind = common_type(list(dict.fromkeys(term.type for term in terms)), analysis.settings)
        if kind is None:
            message = f"The values of column {position + 1} have no type in common."
            raise mistake(place, message, "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE")
        columns.append([coerce(term, kind, analysis.settings, place) for term in terms])
        name = own_name(cells[0]) if isinstance(cells[0], s.Alias) else None
        fields.append(t.StructField(name or f"col{position + 1}", kind, any(term.nullable for term in columns[-1])))
    schema = t.StructType(fields)
    if all(term.is_constant for column in columns for term in column):
        packed = [pack_stored(list(map(_stored, column)), column[0].type) for column in columns]
        return scan_of(MemoryTable(schema, [zip_batches(packed)], 1))
    rows = [dict(zip(attributes_of(schema), row, strict=True)) for row in zip(*columns, strict=True)]
    parts = tuple([p.Extend(ONE_ROW.plan, row) for row in rows])
    union = p.Union(parts, dict(zip(attributes_of(schema), zip(*rows, strict=True), strict=True)))
    return Relation.of(union, union.columns)


@analyzes(s.TableCall)
def table_call(query: s.TableCall, analysis: Analysis) -> Relation:
    call, scope = query.call, Scope(analysis, ())
    if relation := analysis.catalog.table_function(call, analysis):
        return relation
    if call.name == "range" and 1 <= len(call.arguments) <= 4:
        numbers = [
            constant_of(s.Cast(own, t.LONG), scope, t.LongType, "range", "INVALID_PARAMETER_VALUE")
            for own in call.arguments
        ]
        if numbers[2:3] == [0]:
            raise mistake(call.place, "The step of a range cannot be 0.", "FAILED_FUNCTION_CALL")
        return scan_of(RangeTable(range(*numbers[:3]), numbers[3] if len(numbers) > 3 else None))
    if not find_function(call.name) or type(resolve(call, scope)) is not Generator:
        raise mistake(call.place, f"This call of {call.name} gives no table.", "UNRESOLVABLE_TABLE_VALUED_FUNCTION")
    return analysis.relation(s.Select(None, (call,)))
