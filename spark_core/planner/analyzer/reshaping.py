"""PIVOT and UNPIVOT."""

from __future__ import annotations

from spark_core import datatypes as t

from .. import plans as p
from .. import syntax as s
from ..functions.aggregation import count_where, restricted
from ..functions.casts import cast
from ..functions.coercion import coerce, common_type, constant_value
from ..functions.comparisons import less, null_safe_equal
from ..functions.logic import case, disjunction, is_not_null
from ..functions.nested import field_of, struct_of_terms
from ..functions.registry import Call
from ..terms import AGGREGATE, Attribute, Literal, Term
from .context import Analysis, analyzes, mistake
from .expressions import place_of, resolve
from .grouping import Grouper
from .scopes import Relation, scope_of
from .selects import Item, project, resolve_item
from .stars import expand_all, resolved


@analyzes(s.Pivot)
def pivot(query: s.Pivot, analysis: Analysis) -> Relation:
    source, settings = analysis.relation(query.child), analysis.settings
    scope = scope_of(source, analysis)
    column, aggregates = resolve(query.column, scope), [resolve_item(own, scope) for own in query.aggregates]
    for aggregate in aggregates:
        if not aggregate.term.traits & AGGREGATE:
            raise mistake(aggregate.place, "A pivot takes aggregates.", "_LEGACY_ERROR_TEMP_1006")
    read = p.reads_of([column, *[own.term for own in aggregates]])
    keys = [resolved(own) for own in source.columns if own.attribute not in read] if query.keys is None else query.keys
    items = [resolve_item(key, scope) for key in expand_all(keys, scope)]
    grouper = Grouper(source, [item.term for item in items])
    # Where there is no row, Spark gives null and not 0, but only if all aggregates have these types.
    gives_null = all(isinstance(own.term.type, t.NumericType | t.BooleanType) for own in aggregates)
    for written in query.values:
        value = resolve(written, scope)
        if not value.is_constant:
            raise mistake(place_of(written), "A pivot's values are constants.", "NON_LITERAL_PIVOT_VALUES")
        label = written.names[0] if isinstance(written, s.Alias) else constant_value(cast(value, t.STRING, settings))
        is_chosen = null_safe_equal(column, cast(value, column.type, settings, place_of(written)))
        for aggregate in aggregates:
            term = restricted(aggregate.term, is_chosen, ())
            if gives_null:
                term = case(less(Literal(0, t.LONG), count_where(is_chosen)), term, Literal(None, term.type))
            suffix = f"_{aggregate.names[0]}" if len(aggregates) > 1 else ""
            items.append(Item(term, (f"{'null' if label is None else label}{suffix}",)))
    items = [item._replace(term=grouper.lift(item.term, item.place)) for item in items]
    plan, columns, _ = project(grouper.build(), items)
    return Relation(plan, tuple(columns), (source,))


@analyzes(s.Unpivot)
def unpivot(query: s.Unpivot, analysis: Analysis) -> Relation:
    source, settings, place = analysis.relation(query.child), analysis.settings, query.place
    scope = scope_of(source, analysis)
    kept = [resolve_item(own, scope) for own in expand_all(query.kept or (), scope)]
    groups = [(label, [resolve_item(own, scope) for own in columns]) for label, columns in query.groups or ()]
    used = p.reads_of([item.term for items in (kept, *[items for _, items in groups]) for item in items])
    rest = [resolve_item(resolved(own), scope) for own in source.columns if own.attribute not in used]
    kept = rest if query.kept is None else kept
    groups = [(None, [item]) for item in rest] if query.groups is None else groups
    if not groups:
        raise mistake(place, "There is no column to unpivot.", "UNPIVOT_REQUIRES_VALUE_COLUMNS")
    if any(len(items) != len(query.value_names) for _, items in groups):
        raise mistake(place, f"Each group needs {len(query.value_names)} columns.", "UNPIVOT_VALUE_SIZE_MISMATCH")
    rows: list[list[Term]] = [
        [Literal(label or "_".join(own.names[0] for own in items), t.STRING)] for label, items in groups
    ]
    for position in range(len(query.value_names)):
        terms = [items[position].term for _, items in groups]
        kinds = list(dict.fromkeys(term.type for term in terms if term.type != t.NULL)) or [t.NULL]
        kind = common_type(kinds, settings)
        if kind is None or (t.STRING in kinds and len(kinds) > 1):
            message = f"The columns have no type in common: {', '.join(own.simpleString() for own in kinds)}."
            raise mistake(place, message, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH")
        for row, term in zip(rows, terms, strict=True):
            row.append(coerce(term, kind, settings, place))
    names = [query.label_name, *query.value_names]
    array = Call("unpivot", (), settings, place).to("array", *[struct_of_terms(row, names) for row in rows])
    assert isinstance(array.type, t.ArrayType)
    item = Attribute("item", array.type.elementType, False)
    fields = [field_of(item, position) for position in range(len(names))]
    plan: p.Plan = p.Generate(source.plan, array, {item: 0})
    plan = plan if query.keeps_nulls else p.Filter(plan, (disjunction([is_not_null(own) for own in fields[1:]]),))
    plan, columns, _ = project(
        plan, [*kept, *[Item(field, (name,)) for field, name in zip(fields, names, strict=True)]]
    )
    return Relation(plan, tuple(columns), (source,))
