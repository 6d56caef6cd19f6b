"""Fields that nothing after a shuffle reads become None before it, so they are neither built nor moved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from spark_core.columnar import Kind, Shape
from spark_core.execution.grouping import Join
from spark_core.execution.transform import RowStep, pair_shape
from spark_core.lambdas.accesses import UNPACKED, WHOLE, Attribute, Path, paths_read

from ..shuffles import RangeSorted, Shuffled
from .site import Site, is_fixed, with_tail

Pruner = Callable[[Any], Any]
_MOST_ITEMS = 64


def paths_needed(steps: Iterable[RowStep | None]) -> frozenset[Path]:
    """The parts of a row that these steps read."""
    needed: set[Path] = set()
    at: Path = ()  # where, in the first row, the current one lies
    for step in steps:
        if step is None:
            return frozenset({*needed, at})
        paths = paths_read(step.function)
        is_selection = step.kind == "map" and type(step.function) is itemgetter and paths != WHOLE
        if is_selection and len(step.function.__reduce__()[1]) == 1:
            at += next(iter(paths))
            continue
        if step.kind == "map_values":
            paths = frozenset({(0,), *((1, *path) for path in paths)})
        needed.update((*at, *path) for path in paths)
        if step.kind != "filter":
            break
    return frozenset({*needed, (*at, UNPACKED)} if at else needed)


def _below(paths: Iterable[Path], *names: Any) -> set[Path]:
    return {path[1:] for path in paths if not path or path[0] in names}


def _same(value: Any) -> Any:
    return value


def _nothing(_value: Any) -> None:
    return None


def pruner_of(paths: set[Path], shape: Shape) -> Pruner:
    """Keeps these parts of a value of this shape, and all of any other value."""
    if not paths:
        return _nothing if shape.width else _same
    heads = {path[0] for path in paths if path}
    if () in paths or shape.kind not in (Kind.STRUCT, Kind.LIST):
        return _same
    container = shape.container
    if shape.kind == Kind.LIST:
        positions = [head for head in heads if type(head) is int and 0 <= head < _MOST_ITEMS]
        if container is not list or len(positions) < len(heads):
            return _same
        kept = tuple((i, pruner_of(_below(paths, i), shape.children[0])) for i in range(max(positions) + 1))
        return lambda row: [prune(row[i]) for i, prune in kept] if type(row) is list and len(row) >= len(kept) else row
    width = len(shape.children)
    if container is dict:
        labels: list[tuple[Any, ...]] = [(name,) for name in shape.names]
    elif shape.names or not (container in (tuple, list) or container.__bases__ == (tuple,)):
        return _same
    else:
        fields = [Attribute(name) for name in getattr(container, "_fields", ())]
        labels = [(i, i - width, *fields[i : i + 1]) for i in range(width)]
    if not heads <= {UNPACKED, *(label for own in labels for label in own)} or (
        container is dict and UNPACKED in heads
    ):
        return _same
    parts = tuple(
        (own[0], pruner_of(_below(paths, *own), child)) for own, child in zip(labels, shape.children, strict=True)
    )
    if all(prune is _same for _, prune in parts):
        return _same

    def prune_fields(row: Any) -> Any:
        if type(row) is not container or len(row) != width:
            return row
        if container is dict:
            return {key: prune(row[key]) for key, prune in parts} if all(key in row for key, _ in parts) else row
        values = [prune(row[position]) for position, prune in parts]
        return values if container is list else tuple(values) if container is tuple else container(*values)

    return prune_fields


def prune_columns(site: Site) -> Site | None:
    shuffle, paths = site.shuffle, paths_needed(site.row_steps())
    if isinstance(shuffle, RangeSorted):
        sides = [set(paths)]
    elif shuffle.reducer and isinstance(join := shuffle.reducer.thaw()[0], Join) and join.kind != "anti":
        if any(path[0] not in (0, 1, -1, -2, UNPACKED) for path in paths if path):
            return None
        values = _below(paths, 1, -1)
        if any(path[0] not in (0, 1, -1, -2, UNPACKED) for path in values if path):
            return None
        sides = [_below(values, 0, -2), _below(values, 1, -1)]
    else:
        return None
    stages = list(shuffle.stages)
    for side, (stage, needed) in enumerate(zip(shuffle.stages, sides, strict=True)):
        pair = None if is_fixed(stage) else pair_shape(site.input_shape(stage), site.settings)
        if pair and (prune := pruner_of(needed, pair.children[1])) is not _same:
            pruned = with_tail(stage, RowStep("map_values", prune))
            if site.input_shape(pruned) is not None:
                stages[side] = pruned
    if stages == list(shuffle.stages):
        return None
    if isinstance(shuffle, RangeSorted):
        return site.replaced(RangeSorted(stages[0], shuffle.partitions, shuffle.descending))
    return site.replaced(Shuffled(stages, shuffle.partitions, shuffle.reducer))
