"""Makes a tree of an analyzed plan, in which a DataFrame or a view may stand many times.

Afterwards each attribute is defined once, so no `Rename` is left. What is costly and read more than once is shared.
"""

from collections import Counter
from typing import Any

from spark_core.sqlsettings import SqlSettings

from .. import plans as p
from ..terms import Attribute, substitute

_COSTLY = (p.Aggregate, p.Windows, p.MapBatches, p.MapGroups, p.Recursive, p.Observe)
# A loop that joins a DataFrame with itself doubles the tree in each round.
_MOST_COPIES = 16

Renaming = dict[Attribute, Any]


def _worth_sharing(root: p.Plan) -> set[p.Plan]:
    nodes, copies, shared = p.nodes_of(root), Counter({root: 1}), set()
    changing: set[p.Plan] = set()  # from one round of a recursion to the next
    for node in nodes:
        if isinstance(node, p.Previous) or (
            not isinstance(node, p.Recursive) and not changing.isdisjoint(node.children)
        ):
            changing.add(node)
    for node in reversed(nodes):
        is_wanted = copies[node] > (1 if isinstance(node, _COSTLY) else _MOST_COPIES)
        if is_wanted and node.children and node not in changing and not node.free:
            shared.add(node)
        for child in node.children:
            copies[child] += 1 if node in shared else copies[node]
    return shared


class _Copier:
    def __init__(self, root: p.Plan, settings: SqlSettings) -> None:
        self._shared, self._settings = _worth_sharing(root), settings
        self._bodies: dict[p.Plan, tuple[p.Plan, Renaming]] = {}
        self._defined: set[Attribute] = set()
        self._tables: dict[object, Any] = {}

    def copy(self, plan: p.Plan, outer: Renaming) -> tuple[p.Plan, Renaming]:
        """Gives the copy, and what has become of the plan's attributes and of those in `outer`."""
        if plan not in self._shared:
            return self._copy_node(plan, outer)
        if plan not in self._bodies:
            self._bodies[plan] = self._copy_node(plan, {})
        body, inside = self._bodies[plan]
        fresh = {own: own.fresh() for own in sorted(plan.provides, key=lambda own: own.id)}
        return p.Shared(body, {new: inside.get(old, old) for old, new in fresh.items()}), outer | fresh

    def _copy_node(self, plan: p.Plan, outer: Renaming) -> tuple[p.Plan, Renaming]:
        if isinstance(plan, p.Join):
            left, renamed = self.copy(plan.left, outer)
            arguments = {parameter: substitute(term, renamed) for parameter, term in (plan.arguments or {}).items()}
            right, on_right = self.copy(plan.right, outer | arguments)
            renamed |= on_right
            conditions = tuple([substitute(own, renamed) for own in plan.conditions])
            return p.Join(left, right, plan.kind, conditions, {} if arguments else None), renamed
        copies = [self.copy(child, outer) for child in plan.children]
        below = copies[0][1] if copies else dict(outer)
        if isinstance(plan, p.Rename):
            return copies[0][0], outer | {
                new: own for new, old in plan.names.items() if (own := below.get(old, old)) is not new
            }
        plan = plan.with_children(*[child for child, _ in copies])
        fresh = {own: own.fresh() for own in plan.defines if own in self._defined}
        self._defined.update(plan.defines)
        below |= fresh
        if isinstance(plan, p.Union):
            columns = {new: _each(olds, copies) for new, olds in plan.columns.items()}
            plan = plan.but(columns=columns)
        elif isinstance(plan, p.MapGroups):
            keys, inputs = (
                tuple(_each(own, [copy] * len(own)) for own, copy in zip(both, copies, strict=True))
                for both in (plan.keys, plan.inputs)
            )
            plan = plan.but(keys=keys, inputs=inputs)
        elif below:
            plan = plan.map_terms(lambda term: substitute(term, below))
        if fresh:
            dicts = [(name, value) for name, value in plan.own() if type(value) is dict]
            plan = plan.but(**{name: {fresh.get(key, key): own for key, own in value.items()} for name, value in dicts})
        return self._simplified(plan), outer | fresh if plan.hides_child else below

    def _simplified(self, plan: p.Plan) -> p.Plan:
        match plan:
            case p.Scan():
                if plan.table not in self._tables:
                    self._tables[plan.table] = plan.table.opened(self._settings)
                return plan.but(table=self._tables[plan.table])
            case p.Extend(child=p.Extend() as inner):
                return p.Extend(inner.child, inner.definitions | plan.definitions)
            case p.Union() if type(plan) is p.Union and any(type(part) is p.Union for part in plan.parts):
                return _flattened(plan)
        return plan


def _each(attributes: tuple[Attribute, ...], copies: list[tuple[p.Plan, Renaming]]) -> tuple[Attribute, ...]:
    return tuple([renamed.get(own, own) for own, (_, renamed) in zip(attributes, copies, strict=True)])


def _flattened(union: p.Union) -> p.Union:
    inner = [part if type(part) is p.Union else None for part in union.parts]
    parts = [leaf for part, own in zip(union.parts, inner, strict=True) for leaf in (own.parts if own else (part,))]
    columns = {
        new: tuple(
            [leaf for old, own in zip(olds, inner, strict=True) for leaf in (own.columns[old] if own else (old,))]
        )
        for new, olds in union.columns.items()
    }
    return p.Union(tuple(parts), columns)


def isolate(root: p.Plan, settings: SqlSettings) -> tuple[p.Plan, dict[Attribute, Attribute]]:
    return _Copier(root, settings).copy(root, {})
