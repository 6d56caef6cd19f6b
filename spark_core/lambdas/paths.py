"""Which rows a point of symbolic execution stands for: the branches that they took."""

from __future__ import annotations

from itertools import groupby

from spark_core.expressions.builders import NO_VALUE, choose, either, let, negation_of
from spark_core.expressions.tree import FALSE, TRUE, Constant, Expression, If, Undefined


class Path:
    """The rows of `parent` where `condition` equals `taken`. A function, or the body of a loop, starts at a root."""

    def __init__(self, parent: Path | None, condition: Expression = TRUE, taken: bool = True) -> None:
        self.condition, self.taken = condition, taken
        self.lineage: tuple[Path, ...] = (*parent.lineage, self) if parent else (self,)
        self.facts: dict[Expression, bool] = dict(parent.facts) if parent else {}
        self.sibling: Path | None = None
        self.members: list[Path] = []  # the paths that this one is the union of
        self.has_failed = False
        self.learn(condition, taken)

    def learn(self, condition: Expression, truth: bool) -> None:
        self.facts[condition] = truth
        if positive := negation_of(condition):
            self.learn(positive, not truth)
        elif type(condition) is If:
            opposite = FALSE if truth else TRUE
            if condition.then is opposite or condition.otherwise is opposite:
                taken = condition.otherwise is opposite
                self.learn(condition.condition, taken)
                self.learn(condition.then if taken else condition.otherwise, truth)

    def decide(self, condition: Expression) -> bool | None:
        if type(condition) is Constant:
            return bool(condition.value)
        if positive := negation_of(condition):
            truth = self.facts.get(positive)
            return None if truth is None else not truth
        return self.facts.get(condition)

    def fork(self, condition: Expression) -> tuple[Path, Path]:
        positive = negation_of(condition)
        yes, no = Path(self, positive or condition, not positive), Path(self, positive or condition, bool(positive))
        yes.sibling, no.sibling = no, yes
        return yes, no

    def new_root(self) -> Path:
        root = Path(None)
        root.facts = self.facts
        return root

    def guard(self, value: Expression, otherwise: Expression | None = None, depth: int = 1) -> Expression:
        """`value` in these rows, as seen from the ancestor whose lineage has `depth` paths."""
        otherwise = otherwise or Undefined(value.shape)
        for path in reversed(self.lineage[depth:]):
            value = choose(path.condition, value, otherwise) if path.taken else choose(path.condition, otherwise, value)
        return value

    def reached(self, depth: int = 1) -> Expression:
        return self.guard(TRUE, FALSE, depth)


def shared_depth(a: Path, b: Path) -> int:
    depth = 0
    for x, y in zip(a.lineage, b.lineage, strict=False):
        if x is not y:
            break
        depth += 1
    return depth


def unite(a: Path, b: Path) -> Path:
    """The rows of both. That is their common ancestor once every other row of it has failed."""
    depth = shared_depth(a, b)
    ancestor = a.lineage[depth - 1]
    waiting = [a, b]
    members: list[Path] = []
    while waiting:
        path = waiting.pop()
        if path is ancestor:
            return ancestor
        if path.sibling and (path.sibling in members or path.sibling.has_failed):
            members = [member for member in members if member is not path.sibling]
            waiting.append(path.lineage[-2])
        elif path.members:
            waiting += path.members
        else:
            members.append(path)
    union = Path(ancestor, either(a.reached(depth), b.reached(depth)))
    union.facts.update(a.facts.items() & b.facts.items())
    union.members = members
    return union


def nest(steps: list[tuple[Path, Expression]], depth: int = 1) -> list[Expression]:
    """The steps in their order, each under the conditions of its path."""
    nested: list[Expression] = []
    for below, group in groupby(steps, lambda step: step[0].lineage[depth : depth + 1]):
        if not below:
            nested += [expression for _, expression in group]
        else:
            inner = let(nest(list(group), depth + 1), NO_VALUE)
            nested.append(choose(below[0].condition, *((inner, NO_VALUE) if below[0].taken else (NO_VALUE, inner))))
    return nested
