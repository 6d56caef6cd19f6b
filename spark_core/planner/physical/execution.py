"""One run of an optimized plan: each node becomes a flow, given what is needed of it and what may be dropped."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from spark_core.columnar import optional, struct_of
from spark_core.datatypes.shapes import first_stored, shape_for
from spark_core.errors import SparkRuntimeException
from spark_core.execution.relational.joining import too_many_rows
from spark_core.execution.relational.steps import Explode, MapBatches, OneRow
from spark_core.expressions.builders import choose, field, integer
from spark_core.expressions.functions import EQUAL, LIST_COUNT_UP, LIST_LENGTH
from spark_core.expressions.python import LIST_ITEM
from spark_core.expressions.tree import Expression, FlatMap, ListOf, Struct, Variable, Zeros
from spark_core.rdd.lineage import Node, Union

from .. import plans as p
from ..lineages import KnownLineage, Rows
from ..optimizer.constants import folded
from ..optimizer.estimates import Estimator
from ..optimizer.filters import passable_attributes, push_filters
from ..optimizer.pruning import needs_of
from ..terms import FALSE, NONDETERMINISTIC, Attribute, Literal, Term, substitute
from ..values import as_optional, is_optional, present
from . import grouping, ordering
from .flow import Flow, struct_of_values
from .joins import join
from .key_filters import MOST_PASSED, KeyFilter, translated
from .scans import applies_predicates, scan, share_passed
from .stages import KeptRows, Stages, no_rows
from .thresholds import narrowed_to_top

_DEEPEST_FLOW = 100


def _in_order(attributes: Collection[Attribute]) -> list[Attribute]:
    return sorted(attributes, key=lambda own: own.id)


class Execution:
    def __init__(self, root: p.Plan, stages: Stages, estimator: Estimator) -> None:
        self.stages, self.estimator = stages, estimator
        self.decisions: dict[p.Plan, tuple[str, int]] = {}  # for each join, its strategy and the side that it held
        self._shared: dict[p.Plan, Rows] = {}
        self._shared_columns: dict[p.Plan, dict[Attribute, None]] = {}
        self._previous: dict[object, Rows] = {}
        for node in p.nodes_of(root):
            if isinstance(node, p.Shared):
                self._shared_columns.setdefault(node.body, {}).update(dict.fromkeys(node.names.values()))

    def nothing(self, attributes: Collection[Attribute]) -> Flow:
        return Flow(no_rows(struct_of(tuple([optional(shape_for(own.type)) for own in attributes]))), attributes)

    def flow(self, plan: p.Plan, needed: Collection[Attribute], filters: Sequence[KeyFilter] = ()) -> Flow:
        """The flow has a value for each attribute that is needed, and perhaps for others."""
        flow = self._flow(plan, needed := _in_order(needed), filters)
        if flow.depth > _DEEPEST_FLOW:
            return Flow(self.stages.keep("long pipeline", Flow(flow.rows(needed)), keeps_partitions=True).rows, needed)
        return flow

    def _flow(self, plan: p.Plan, needed: list[Attribute], filters: Sequence[KeyFilter]) -> Flow:
        match plan:
            case p.Filter() if plan.conditions == (FALSE,):
                return self.nothing(needed)
            case p.Limit(count=0):
                return self.nothing(needed)
            case p.Scan() | p.FromLineage() if _is_scanned(plan):
                return scan(plan, needed, (), filters, self.estimator, self.stages.slots)
            case p.Filter(child=p.Scan() | p.FromLineage() as table) if _is_scanned(table, plan.conditions):
                return scan(table, needed, plan.conditions, filters, self.estimator, self.stages.slots)
            case p.Join(kind="inner") if any(isinstance(side, p.Single) for side in plan.children):
                return self._with_constants(plan, needed, filters)
            case p.Join():
                return join(plan, needed, filters, self)
            case p.Limit() if sort := ordering.as_top(plan):
                read = needs_of(sort, needed)[0]
                child = narrowed_to_top(plan.offset + (plan.count or 0), sort, read, self)
                return ordering.top(plan, sort.keys, self.flow(child, read), needed, self.stages)
            case p.Limit(count=int() as count, child=p.Recursive() as recursion):
                return ordering.limit(plan, self._recurse(recursion, count + plan.offset), needed, self.stages)
            case p.Recursive():
                return self._recurse(plan)
            case p.Union():
                return self._union(plan, needed, filters)
            case p.MapGroups():
                flows = [self.flow(part, own) for part, own in zip(plan.parts, needs_of(plan, needed), strict=True)]
                return grouping.map_groups(plan, flows, self.stages)
            case p.Unary():
                return self._step(plan, self.flow(plan.child, needs_of(plan, needed)[0], _below(plan, filters)), needed)
        return self._filtered(self._leaf(plan, needed), filters)

    def _filtered(self, flow: Flow, filters: Sequence[KeyFilter]) -> Flow:
        for own in filters:
            if own.attribute in flow.values and share_passed(own, self.estimator) < MOST_PASSED:
                flow.require(own.test(flow.values[own.attribute]))
        return flow

    def _leaf(self, plan: p.Plan, needed: list[Attribute]) -> Flow:
        match plan:
            case p.Shared():
                known = list(self._shared_columns[plan.body])
                if plan.body not in self._shared:
                    self._shared[plan.body] = self._kept("shared", plan.body, known).rows
                rows, columns = self._shared[plan.body], {new: known.index(old) for new, old in plan.names.items()}
            case p.FromLineage():
                rows, columns = plan.lineage.open(), plan.columns
            case p.Previous():
                rows, columns = self._previous[plan.token], plan.columns
            case _:
                return Flow(no_rows(struct_of(()))).then(OneRow(struct_of(())))
        return _with_columns(Flow(rows), columns)

    def _kept(self, name: str, plan: p.Plan, attributes: Sequence[Attribute]) -> KeptRows:
        return self.stages.keep(name, Flow(self.flow(plan, set(attributes)).rows(attributes)))

    def _step(self, plan: p.Unary, flow: Flow, needed: list[Attribute]) -> Flow:
        match plan:
            case p.Extend():
                for attribute, term in plan.definitions.items():
                    flow.prepare([term])
                    flow.values[attribute] = flow.value(term)
            case p.Filter():
                for condition in plan.conditions:
                    flow.where(condition)
            case p.Aggregate():
                return grouping.aggregate(plan, flow, self.stages)
            case p.Windows():
                return grouping.windows(plan, flow, needed, self.stages)
            case p.Sort():
                return ordering.sort(plan, flow, needed, self.stages)
            case p.Limit():
                return ordering.limit(plan, flow, needed, self.stages)
            case p.Repartition():
                return ordering.repartition(plan, flow, needed, self.stages)
            case p.Generate():
                return _generate(plan, flow, needed)
            case p.Single():
                flow.emit(struct_of_values([as_optional(flow.value(own)) for own in needed]))
                flow = flow if self.stages.is_small(flow) else Flow(self.stages.keep("subquery", flow).rows)
                flow.gather().then(OneRow(flow.shape, too_many_rows)).bind(needed, flow.row)
            case p.MapBatches():
                flow.nbytes = float("inf")  # the function may take long over few rows, or give many
                return _with_columns(flow.emit(flow.struct(plan.inputs)).then(MapBatches(plan.function)), plan.columns)
            case p.Observe():
                attributes = list(dict.fromkeys((*plan.inputs, *needed)))
                rows = self.stages.keep("observe", Flow(flow.rows(attributes)), keeps_partitions=True).rows
                plan.observer(
                    p.FromLineage(
                        KnownLineage("observed rows", rows), {own: attributes.index(own) for own in plan.inputs}
                    )
                )
                return Flow(rows, attributes)
        return flow

    def _with_constants(self, plan: p.Join, needed: list[Attribute], filters: Sequence[KeyFilter]) -> Flow:
        """The values of a subquery's one row become literals, which scans can test."""
        other, single = plan.children if isinstance(plan.right, p.Single) else plan.children[::-1]
        attributes = _in_order(single.provides & p.reads_of(plan.conditions).union(needed))
        kept = self._kept("subquery", single, attributes)
        row = self.stages.read(kept)
        values: dict[Attribute, Term] = {
            own: Literal(first_stored(row.field(at), own.type), own.type) for at, own in enumerate(attributes)
        }
        conditions = [folded(substitute(own, values)) for own in plan.conditions]
        is_fixed = conditions and not any(own.traits & NONDETERMINISTIC for own in conditions)
        narrowed = (
            push_filters(other, conditions)
            if is_fixed and "push_filters" not in self.stages.settings.excluded_rules
            else p.filtered(other, conditions)
        )
        flow = self.flow(
            narrowed,
            [own for own in needed if own not in values],
            [own for own in filters if own.attribute not in values],
        )
        flow.values.update((own, flow.value(value)) for own, value in values.items())
        return flow

    def _union(self, plan: p.Union, needed: list[Attribute], filters: Sequence[KeyFilter]) -> Flow:
        flows = []
        for position, part in enumerate(plan.parts):
            names = {own: olds[position] for own, olds in plan.columns.items()}
            flow = self.flow(part, {names[own] for own in needed}, translated(filters, names))
            flows.append((flow, [names[own] for own in needed]))
        columns = zip(*[[flow.value(own) for own in attributes] for flow, attributes in flows], strict=True)
        shapes = [next(filter(is_optional, values), values[0]).shape for values in columns]
        united = _united([flow.rows(attributes, shapes) for flow, attributes in flows], needed)
        united.depth = max(flow.depth for flow, _ in flows)
        return united

    def _recurse(self, plan: p.Recursive, enough: float = float("inf")) -> Flow:
        shapes = [optional(shape_for(own.type)) for own in plan.columns]

        def rows_of(part: int) -> KeptRows:
            attributes = [olds[part] for olds in plan.columns.values()]
            return self.stages.keep(
                "recursion", Flow(self.flow(plan.parts[part], set(attributes)).rows(attributes, shapes))
            )

        rounds = [rows_of(0)]
        while rounds[-1].length and (enough := enough - rounds[-1].length) > 0:
            if 0 <= plan.most_levels < len(rounds):
                message = f"The recursion is past {plan.most_levels} rounds. See spark.sql.cteRecursionLevelLimit."
                raise SparkRuntimeException(message, "RECURSION_LEVEL_LIMIT_EXCEEDED")
            self._previous[plan.token] = rounds[-1].rows
            rounds.append(rows_of(1))
        return _united([own.rows for own in rounds], list(plan.columns))


def _is_scanned(plan: p.Plan, conditions: Sequence[Term] = ()) -> bool:
    is_table = isinstance(plan, p.Scan) or applies_predicates(plan)
    return is_table and not any(own.traits & NONDETERMINISTIC for own in conditions)


def _united(parts: Sequence[Rows], attributes: Sequence[Attribute]) -> Flow:
    return Flow(
        Rows(Node(Union([own.node for own in parts])), parts[0].shape, sum(own.nbytes for own in parts)), attributes
    )


def _with_columns(flow: Flow, columns: dict[Attribute, int]) -> Flow:
    flow.values.update((own, field(flow.row, position)) for own, position in columns.items())
    return flow


def _below(plan: p.Unary, filters: Sequence[KeyFilter]) -> list[KeyFilter]:
    if not filters or any(term.traits & NONDETERMINISTIC for term in plan.terms):
        return []
    if isinstance(plan, p.Extend):
        filters = [*filters, *translated(filters, plan.definitions)]
    if isinstance(plan, p.Extend | p.Filter):
        return [own for own in filters if own.attribute in plan.child.provides]
    return translated(filters, passable_attributes(plan))


def _generate(plan: p.Generate, flow: Flow, needed: list[Attribute]) -> Flow:
    flow.prepare([plan.items])
    kept = [own for own in needed if own not in plan.outputs]
    row, items = flow.struct(kept), present(flow.value(plan.items))
    is_numbered = 1 in plan.outputs.values()
    source = LIST_COUNT_UP(LIST_LENGTH(items)) if is_numbered else items
    each = Variable(source.shape.children[0])
    values: list[Expression] = [LIST_ITEM(items, each), each] if is_numbered else [each]
    outputs = [as_optional(values[at]) if plan.is_outer else values[at] for at in plan.outputs.values()]
    rows: Expression = FlatMap(source, each, ListOf((Struct((row, struct_of_values(outputs))),)))
    if plan.is_outer:
        nulls = Zeros(struct_of_values(outputs).shape)
        rows = choose(EQUAL(LIST_LENGTH(items), integer(0)), ListOf((Struct((row, nulls)),)), rows)
    flow.emit_items(rows, Explode).bind(kept, field(flow.row, 0))
    flow.bind(plan.outputs, field(flow.row, 1))
    flow.nbytes *= 4
    return flow
