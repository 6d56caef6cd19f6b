"""Drops the columns that nothing reads, and swaps cached plans in."""

from collections.abc import Iterable, Mapping, Sequence

from .. import plans as p
from ..terms import Attribute


def _only(plan: p.Plan, name: str, needed: set[Attribute]) -> p.Plan:
    defined = getattr(plan, name)
    kept = {attribute: value for attribute, value in defined.items() if attribute in needed}
    return plan if len(kept) == len(defined) else plan.but(**{name: kept})


def _trimmed(plan: p.Plan, needed: set[Attribute]) -> p.Plan:
    match plan:
        case p.Extend():
            wanted, kept = set(needed), []
            for attribute, term in reversed(plan.definitions.items()):
                if attribute in wanted:
                    wanted |= term.reads
                    kept.append((attribute, term))
            return plan if len(kept) == len(plan.definitions) else plan.but(definitions=dict(reversed(kept)))
        case p.Recursive():
            return plan
        case p.Scan() | p.FromLineage() | p.Union():
            return _only(plan, "columns", needed)
        case p.Rename() | p.Shared():
            return _only(plan, "names", needed)
        case p.Aggregate():
            return _only(plan, "folds", needed)
        case p.Windows():
            return _only(plan, "functions", needed)
        case p.Generate():
            return _only(plan, "outputs", needed)
    return plan


def needs_of(plan: p.Plan, needed: Iterable[Attribute]) -> list[set[Attribute]]:
    """What a node needs of each of its inputs, to give what is needed of it."""
    if isinstance(plan, p.Shared | p.Rename):
        return [set(plan.names.values())]
    if isinstance(plan, p.Union):
        return [{own[position] for own in plan.columns.values()} for position in range(len(plan.parts))]
    wanted = set(p.reads_of(plan.terms)).union(() if plan.hides_child else needed).difference(plan.defines)
    if isinstance(plan, p.Join) and plan.arguments is not None:
        wanted |= plan.right.free
    return (
        [wanted & child.provides for child in plan.children]
        if len(plan.children) > 1
        else [wanted] * len(plan.children)
    )


def prune_columns(
    root: p.Plan, columns: Iterable[Attribute], cached: Mapping[p.Plan, Sequence[p.FromLineage]]
) -> p.Plan:
    """A node with several readers stays one node, and gives what any of them needs."""
    nodes, needs = p.nodes_of(root), {root: set(columns)}
    new: dict[p.Plan, p.Plan] = {}
    for node in reversed(nodes):
        if (needed := needs.pop(node, None)) is None:
            continue
        readers = (own for own in cached.get(node, ()) if needed & node.provides <= own.provides)
        new[node] = trimmed = _trimmed(next(readers, node), needed)
        for child, wanted in zip(p.inputs_of(trimmed), needs_of(trimmed, needed), strict=True):
            needs[child] = needs[child] | wanted if child in needs else wanted
    for node in nodes:
        match new.get(node):
            case p.Shared() as shared:
                new[node] = shared.but(body=new[shared.body])
            case p.Extend() | p.Windows() as empty if not empty.defines:
                new[node] = new[empty.child]
            case p.Plan() as trimmed:
                new[node] = trimmed.map_children(new.__getitem__)
    return new[root]
