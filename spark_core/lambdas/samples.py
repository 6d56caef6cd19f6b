"""Real texts for a library that has to guess at what they hold.

Where it has none yet, it has the texts *watched* and its rows end. The chain is run that far on a sample of its input,
and compiled again. A wrong guess costs only speed: the rows that do not fit it fail.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import TYPE_CHECKING

from spark_core.columnar import Batch, Indices
from spark_core.expressions import Function, compile_items
from spark_core.expressions.builders import NO_ITEMS
from spark_core.expressions.tree import NONE, STR, Call, Constant, Expression

from .declined import Declined

if TYPE_CHECKING:
    from .run import Run

MAX_TEXTS = 256
MAX_PASSES = 5  # each reaches one more document that lies inside another, or behind it


class Texts(list[str]):
    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other


@cache
def _watch() -> Function:
    from spark_core._kernels.jsontext import Watch

    return Function("str.watch", (STR,), NONE, Watch, may_fail=True)


def _signature(node: Expression, found: dict[Expression, int]) -> int:
    """The same for the expression that the next pass builds in this one's place."""
    if node not in found:
        own: Hashable = node.value if isinstance(node, Constant) and node.shape is STR else getattr(node, "position", 0)
        if isinstance(node, Call):
            own = node.function, *[getattr(constant, "path", None) for constant in node.constants]
        found[node] = hash((type(node), own, *[_signature(operand, found) for operand in node.operands]))
    return found[node]


class Samples:
    def __init__(self, batch: Batch | None) -> None:
        self.batch, self.passes, self.is_wanted = batch, 0, False
        self.texts: dict[Hashable, Texts] = {}
        self.watched: dict[Hashable, Texts] = {}

    def collect(self, run: Run) -> None:
        """Evaluates what a run that has watched some texts recorded."""
        assert self.batch is not None
        program = compile_items(run.body.around(NO_ITEMS), self.batch.shape)
        rows = len(self.batch)
        program.run(self.batch.take(Indices.of(list(range(0, rows, 1 + rows // MAX_TEXTS)))))
        if rows >= MAX_TEXTS and min(map(len, self.watched.values())) < MAX_TEXTS // 4:  # few rows get that far
            program.run(self.batch)
        for place, texts in self.watched.items():
            self.texts[place] = Texts(texts[:: max(1, len(texts) // MAX_TEXTS)])
        self.watched, self.passes = {}, self.passes + 1


def texts_of(run: Run, text: Expression, reader: str) -> Texts:
    """Some of the values that an expression has here."""
    samples: Samples | None = run.cache.get(Samples)
    if samples is None:
        raise Declined(f"{reader} has a kernel only in a step that maps or filters rows")
    samples.is_wanted = True
    if samples.batch is None:
        raise Declined(f"{reader} is compiled only once its first rows arrive")
    place = *run.active, _signature(text, {})
    if place not in samples.texts and samples.passes < MAX_PASSES:
        run.record(_watch()(text, constants=(samples.watched.setdefault(place, Texts()),)))
    return samples.texts.get(place) or run.fail()
