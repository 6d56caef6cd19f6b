"""A user's reducer, and the plan by which the native states can do its work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from spark_core._kernels.states import States
from spark_core.columnar import Batch, Shape
from spark_core.columnar.streams import Stream
from spark_core.lambdas import Declined
from spark_core.lambdas.reducers import Reduction, analyse_fold
from spark_core.settings import Settings

from .closures import CompiledForms, describe_function
from .pipeline import Scope
from .transform import RowStep, Transform


class FoldPlan(NamedTuple):
    value_shape: Shape
    reduction: Reduction

    @property
    def state_shape(self) -> Shape:
        return self.reduction.shape

    def new_states(self) -> States:
        return States(self.state_shape, self.reduction.sums, self.reduction.picks)

    def inputs(self, values: Batch) -> tuple[Batch, Batch] | None:
        """What each value starts a state with, and what it adds to one. None if CPython must do some row."""
        if self.reduction.prepare is None:
            return values, values
        outcome = self.reduction.prepare.run(values)
        return None if len(outcome.failed) else (outcome.output.field(0), outcome.output.field(1))


class Fold:
    """`create` makes a state of a key's first value, and `merge` folds the others in. Without `create`, the value is
    the state. `merge_states` is how states of different partitions will be joined, if not by `merge`.
    """

    def __init__(
        self,
        merge: Callable[[Any, Any], Any],
        create: Callable[[Any], Any] | None = None,
        merge_states: Callable[[Any, Any], Any] | None = None,
        name: str = "combine",
    ) -> None:
        self.merge, self.create, self.merge_states, self.name = merge, create, merge_states, name
        self.forms = CompiledForms()

    def functions(self) -> tuple[Any, ...]:
        return tuple(function for function in (self.merge, self.create, self.merge_states) if function)

    def _analysed(self, shape: Shape, settings: Settings) -> FoldPlan | Declined:
        if shape not in self.forms:
            try:
                reduction = analyse_fold(self.merge, self.create, self.merge_states, shape, settings.compile_functions)
                self.forms[shape] = FoldPlan(shape, reduction)
            except Declined as declined:
                self.forms[shape] = declined.with_traceback(None)
        found: FoldPlan | Declined = self.forms[shape]
        return found

    def plan(self, shape: Shape, settings: Settings) -> FoldPlan | None:
        found = self._analysed(shape, settings)
        return found if isinstance(found, FoldPlan) else None

    def is_associative(self, shape: Shape, settings: Settings) -> bool:
        """Whether it is proven that values of this shape may be regrouped."""
        plan = self.plan(shape, settings)
        return plan is not None and plan.reduction.is_associative

    def is_commutative(self, shape: Shape, settings: Settings) -> bool:
        plan = self.plan(shape, settings)
        return plan is not None and plan.reduction.is_associative and plan.reduction.is_commutative

    def as_states(self, pairs: Stream, scope: Scope) -> Stream:
        """Makes each value a state of its own."""
        return Transform([RowStep("map_values", self.create)]).apply(pairs, scope) if self.create else pairs

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        found = None if shape is None else self._analysed(shape, settings)
        if isinstance(found, Declined):
            verdict = f"CPython, because {found.reason}" + (f" ({found.filename}:{found.line})" if found.line else "")
        else:
            verdict = "kernel" if found else "decided when its rows arrive from CPython"
        return [f"{self.name}({describe_function(self.merge)}): {verdict}"]
