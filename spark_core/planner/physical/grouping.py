"""Steps that bring rows of one key together: aggregates, windows and functions of groups."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from spark_core.execution.combining import Combine
from spark_core.execution.relational.aggregating import Aggregation, ExpandKeys, FoldAll, Joined, Precombine, State
from spark_core.execution.relational.reducers import Exchange, GroupReducer
from spark_core.execution.relational.steps import OneRow
from spark_core.execution.relational.windows import Nth, WindowFunction, WindowReducer
from spark_core.expressions.builders import field
from spark_core.expressions.functions import FLOAT_ADD
from spark_core.expressions.sql.numbers import real
from spark_core.expressions.tree import FLOAT, Expression, Struct

from .. import plans as p
from ..functions.keys import key_of, sort_key
from ..row_terms import Window, Windowed
from ..terms import Attribute, SortKey, Term
from ..values import as_optional, is_present, only_where, present, where_present
from .flow import Flow, fields_of, struct_of_values
from .stages import Stages
from .states import state_of

_PLACES = ("row_number", "rank", "dense_rank", "last_peer", "size")
_NOTHING = Struct(())


def sort_columns(flow: Flow, keys: Sequence[SortKey]) -> Expression:
    return struct_of_values([own for term, *order in keys for own in sort_key(flow.value(term), term.type, *order)])


def aggregate(plan: p.Aggregate, flow: Flow, stages: Stages) -> Flow:
    flow.prepare(plan.terms)
    values = [as_optional(flow.value(term)) if plan.sets else flow.value(term) for term in plan.keys.values()]
    if plan.sets:
        values[-1] = present(values[-1])
    keys = [key_of(value, attribute.type) for attribute, value in zip(plan.keys, values, strict=True)]
    wanted = {attribute: state_of(fold.how, flow.value(fold.children[0])) for attribute, fold in plan.folds.items()}
    for attribute, value, key in zip(plan.keys, values, keys, strict=True):
        if key is not value:  # the key cannot be turned back into the value
            is_float = present(value).shape is FLOAT
            wanted[attribute] = state_of(
                "first", where_present([value], lambda own: FLOAT_ADD(own, real(0))) if is_float else value
            )
    states: list[tuple[State, Expression]] = [
        own for own in dict.fromkeys(wanted.values()) if not isinstance(own[0], Joined)
    ]
    lists = [own for own in dict.fromkeys(wanted.values()) if isinstance(own[0], Joined)]
    pair = Struct(
        (Struct(tuple(keys)), Struct(tuple([struct_of_values(value for _, value in own) for own in (states, lists)])))
    )
    fold = Aggregation([state for state, _ in (*states, *lists)], pair.shape.children[1])

    flow.emit(pair)
    is_local = stages.stays_in_one_task(flow)
    if is_local and not pair.shape.children[1].has_floats:  # floats are added partition by partition, as in Spark
        flow.gather()
    if is_local or plan.sets:
        flow.then(Precombine(fold, pair.shape))
    if plan.sets:
        flow.then(ExpandKeys(plan.sets, fold, pair.shape))
    if plan.keys:
        flow = stages.regroup("aggregate", flow, Exchange(stages.shuffle_partitions, fold), Combine(fold), pair.shape)
    else:
        if not is_local:
            flow = Flow(stages.keep("aggregate", flow.then(Precombine(fold, pair.shape))).rows)
        flow.gather().then(FoldAll(fold, pair.shape)).then(OneRow(pair.shape))

    results = dict(
        zip((*states, *lists), [own for part in fields_of(field(flow.row, 1)) for own in fields_of(part)], strict=True)
    )
    flow.bind(plan.keys, field(flow.row, 0))
    for attribute, state in wanted.items():
        is_there = is_present(flow.values[attribute]) if attribute in plan.keys else None
        flow.values[attribute] = results[state] if is_there is None else only_where(is_there, present(results[state]))
    return flow


def _window_function(function: Windowed, flow: Flow) -> tuple[WindowFunction, Expression]:
    window = function.window or Window()
    if function.how in _PLACES:
        return WindowFunction(function.how, True, None, None), Struct((_NOTHING,) * 3)
    given, n = flow.value(function.inputs[0]), function.options
    if function.how == "shift":
        window = window._replace(is_rows=True, start=None if n < 0 else min(n, 1), end=None if n > 0 else max(n, -1))
    what: State | Nth
    if function.how in ("shift", "nth", "first", "last"):
        what, value = Nth(-1 if function.how == "last" else n or 1), as_optional(given)
    else:
        what, value = state_of(function.how, given)

    def keys_at(edge: Term | int | None) -> Expression:
        if not isinstance(edge, Term):
            return _NOTHING
        term, *order = window.order[0]
        moved, is_optional = flow.value(edge), flow.value(term).shape is not present(flow.value(term)).shape
        return struct_of_values(sort_key(as_optional(moved) if is_optional else present(moved), edge.type, *order))

    start, end = (None if isinstance(edge, Term) else edge for edge in (window.start, window.end))
    return WindowFunction(what, window.is_rows, start, end), Struct((value, keys_at(window.start), keys_at(window.end)))


def windows(plan: p.Windows, flow: Flow, needed: Collection[Attribute], stages: Stages) -> Flow:
    flow.prepare(plan.terms)
    window = next(iter(plan.functions.values())).window or Window()
    functions, inputs = zip(*[_window_function(own, flow) for own in plan.functions.values()], strict=True)
    kept = [own for own in needed if own not in plan.functions]
    partition = sort_columns(flow, [SortKey(term) for term in window.partition])
    flow.emit(Struct((partition, Struct((sort_columns(flow, window.order), Struct(inputs), flow.struct(kept))))))
    reducer = WindowReducer(functions, flow.shape)
    flow = stages.regroup("window", flow, Exchange(stages.shuffle_partitions), reducer, reducer.output)
    flow.bind(kept, field(flow.row, 0))
    flow.bind(plan.functions, field(flow.row, 1))
    return flow


def map_groups(plan: p.MapGroups, flows: Sequence[Flow], stages: Stages) -> Flow:
    for flow, keys, inputs in zip(flows, plan.keys, plan.inputs, strict=True):
        values = [as_optional(flow.value(key)) for key in keys]
        columns = [
            own for key, value in zip(keys, values, strict=True) for own in sort_key(value, key.type, True, True)
        ]
        flow.emit(Struct((struct_of_values(columns), Struct((struct_of_values(values), flow.struct(inputs))))))
    written = [stages.run("groups", flow.node, Exchange(stages.shuffle_partitions)) for flow in flows]
    flow = stages.reduced(written, GroupReducer(plan.function, [flow.shape for flow in flows]), plan.function.shape)
    flow.values.update((own, field(flow.row, position)) for own, position in plan.columns.items())
    return flow
