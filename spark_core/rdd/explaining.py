"""Lineage in words: `toDebugString` and `explain`."""

from collections.abc import Iterator

from spark_core.columnar import Shape
from spark_core.execution.closures import Frozen
from spark_core.execution.pipeline import Operator, Pipeline
from spark_core.settings import Settings

from .lineage import Leaf, Node, Transformed
from .shuffles import Shuffle


def title_of(node: Node) -> str:
    return f"{node.name + ' ' if node.name else ''}{node.definition.label}[{node.id}]"


def debug_string(root: Node) -> str:
    """Each RDD above its parents, indented at each shuffle."""
    lines, pending, seen = [], [(root, 0, True)], set()
    while pending:
        node, depth, starts_stage = pending.pop()
        lead = f"{'+-' if depth else ''}({node.partitions})" if starts_stage else " | "
        lines.append(f"{'   ' * depth}{lead} {title_of(node)}{' [stored]' if node.stored else ''}")
        if node not in seen:
            seen.add(node)
            is_shuffle = node.definition.is_shuffle
            pending += [(parent, depth + is_shuffle, is_shuffle) for parent in reversed(node.definition.parents)]
    return "\n".join(lines)


def _parents_first(root: Node) -> Iterator[Node]:
    pending, seen = [(root, False)], set()
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((parent, False) for parent in reversed(node.definition.parents))]


def _describe(operators: Frozen, shape: Shape | None, settings: Settings) -> list[str]:
    lines = []
    for operator in operators.thaw():
        lines += operator.describe(shape, settings)
        if isinstance(operator, Operator):
            shape = shape and operator.shape(shape, settings)
    return lines


def _show_first_rows(definition: Transformed | Shuffle, settings: Settings) -> None:
    readers = [definition.operators] if isinstance(definition, Transformed) else [own.tail for own in definition.stages]
    for parent, operators in zip(definition.parents, readers, strict=True):
        if isinstance(parent.definition, Leaf) and parent.partitions:
            Pipeline(parent.definition.sources[0], ((operators, 0),)).shape(settings)


def explain(root: Node, settings: Settings) -> str:
    """The stages in the order that they run, and what becomes of each function. It runs no job."""
    shapes: dict[Node, Shape | None] = {}
    steps: dict[Node, list[str]] = {}
    stages: list[str] = []

    def end_stage(node: Node, last: list[str]) -> int:
        heading = f"Stage {len(stages) + 1}, {node.partitions} partition{'s' * (node.partitions != 1)}"
        stages.append("\n  ".join([heading, *steps[node], *last]))
        return len(stages)

    for node in _parents_first(root):
        definition = node.definition
        given = [shapes[parent] for parent in definition.parents]
        if isinstance(definition, (Transformed, Shuffle)):
            _show_first_rows(definition, settings)
        shapes[node] = definition.shape(given, settings)
        rows = f" of {shapes[node]}" if shapes[node] else ""
        if isinstance(definition, Transformed):
            steps[node] = steps[definition.parents[0]] + _describe(definition.operators, given[0], settings)
        elif isinstance(definition, Shuffle):
            numbers = [
                end_stage(parent, _describe(stage.tail, shapes[parent], settings))
                for stage, parent in zip(definition.stages, definition.parents, strict=True)
            ]
            steps[node] = [f"{definition.stages[0].name} of stage {' and '.join(map(str, numbers))}: rows{rows}"]
        elif definition.parents:
            nested = [f"  {line}" for parent in definition.parents for line in steps[parent]]
            steps[node] = [f"{definition.label} of", *nested]
        else:
            steps[node] = [f"read {node.name or definition.label}: rows{rows}"]
        if node.stored:
            steps[node] = [*steps[node], "cache"]
    end_stage(root, [])
    return "\n".join(stages)
