"""A user's reducer, and the plans by which kernels can do its work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from spark_core._kernels.states import States
from spark_core.columnar import Batch, Shape, list_of, struct_of
from spark_core.columnar.streams import Stream
from spark_core.lambdas import Declined, compile_function
from spark_core.lambdas.list_folds import fold_of_list
from spark_core.lambdas.reducers import Reduction, analyse_fold, builtin_reduction
from spark_core.settings import Settings

from .closures import CompiledForms, describe_function
from .pipeline import Scope
from .recompiling import reusing
from .sharing import held_by, may_change
from .transform import NOT_COMPILING, RowStep, Transform, verdict_on

T = TypeVar("T")


class StatePlan(NamedTuple):
    """The fold is sums and picks, which update each key's state in place."""

    value_shape: Shape
    reduction: Reduction

    @property
    def state_shape(self) -> Shape:
        return self.reduction.shape

    def new_states(self) -> States:
        stored = self.reduction.prepare.shape.children[0] if self.reduction.prepare else self.state_shape
        return States(stored, self.reduction.sums, self.reduction.picks)

    def inputs(self, values: Batch) -> tuple[Batch, Batch] | None:
        """What each value starts a state with, and what it brings to one. None if CPython must do some row."""
        if self.reduction.prepare is None:
            return values, values
        output, failed, _ = self.reduction.prepare.run(values)
        return None if len(failed) else (output.field(0), output.field(1))

    def finish(self, states: States) -> Batch:
        return states.finish().field(0) if self.reduction.has_hidden_keys else states.finish()


class ListPlan(NamedTuple):
    """Any other fold that compiles: each key's values are gathered into a list, and a compiled loop folds that.

    `start` maps a list to a state, and `resume` maps a state and a list to a state.
    """

    state_shape: Shape
    start: Transform
    resume: Transform


class Fold:
    """`create` makes a state of a key's first value, and `merge` folds the others in. Without `create`, the value is
    the state. `merge_states` joins the states of different partitions, if `merge` does not.
    """

    def __init__(
        self,
        name: str,
        merge: Callable[[Any, Any], Any],
        create: Callable[[Any], Any] | None = None,
        merge_states: Callable[[Any, Any], Any] | None = None,
        starts_from_zero: bool = False,
    ) -> None:
        self.name, self.merge, self.create, self.merge_states = name, merge, create, merge_states
        self.starts_from_zero = starts_from_zero
        self.forms = CompiledForms()

    def functions(self) -> tuple[Any, ...]:
        return tuple(function for function in (self.merge, self.create, self.merge_states) if function)

    def of_states(self) -> Fold:
        return Fold(self.name, self.merge_states or self.merge)

    def _once(self, make: Callable[[Shape, Settings], T], shape: Shape, settings: Settings) -> T:
        with self.forms.lock:
            if (make.__name__, shape) not in self.forms:
                purpose = make.__name__, shape, self.starts_from_zero, settings.compile_functions
                functions = self.merge, self.create, self.merge_states
                self.forms[make.__name__, shape] = reusing(functions, purpose, lambda: make(shape, settings))
        return self.forms[make.__name__, shape]

    def _state_plan(self, shape: Shape, settings: Settings) -> StatePlan | Declined:
        if self.create is None and (reduction := builtin_reduction(self.merge, shape)):
            return StatePlan(shape, reduction)
        if not settings.compile_functions:
            return NOT_COMPILING
        try:
            reduction = analyse_fold(self.merge, self.create, self.merge_states, self.starts_from_zero, shape)
        except Declined as declined:
            return declined.with_traceback(None)
        return StatePlan(shape, reduction)

    def _list_plan(self, shape: Shape, settings: Settings) -> ListPlan | Declined:
        merge, create = self.merge, self.create
        if not settings.compile_functions:
            return NOT_COMPILING
        try:
            state = compile_function(create, (shape,)).shape if create else shape
            fold = fold_of_list(merge, state, shape)
        except Declined as declined:
            return declined.with_traceback(None)
        start = Transform([RowStep("map", lambda values: fold(create(values[0]) if create else values[0], values[1:]))])
        resume = Transform([RowStep("map", lambda row: fold(row[0], row[1]))])
        shapes = start.shape(list_of(shape), settings), resume.shape(struct_of((state, list_of(shape))), settings)
        if shapes != (state, state) or state.has_objects:
            return Declined("its state does not keep one shape of plain values")
        return ListPlan(state, start, resume)

    def state_plan(self, shape: Shape, settings: Settings) -> StatePlan | None:
        found = self._once(self._state_plan, shape, settings)
        return None if isinstance(found, Declined) else found

    def _planned(self, shape: Shape, settings: Settings) -> StatePlan | ListPlan | Declined:
        return self.state_plan(shape, settings) or self._once(self._list_plan, shape, settings)

    def plan(self, shape: Shape, settings: Settings) -> StatePlan | ListPlan | None:
        found = self._planned(shape, settings)
        return None if isinstance(found, Declined) else found

    def is_disturbed(self, scope: Scope) -> bool:
        """Whether another function of the task may change what the fold reads, so that no plan holds."""
        if not scope.in_worker:
            return False
        own = self.functions()
        others = [function for operator in scope.operators for function in operator.functions() if function not in own]
        if "is disturbed" not in self.forms:
            self.forms["is disturbed"] = may_change(others, held_by(own))
        return bool(self.forms["is disturbed"])

    def is_associative(self, shape: Shape, settings: Settings) -> bool:
        """Whether it is proven that values of this shape may be regrouped."""
        plan = self.state_plan(shape, settings)
        return plan is not None and plan.reduction.is_associative

    def is_commutative(self, shape: Shape, settings: Settings) -> bool:
        plan = self.state_plan(shape, settings)
        return plan is not None and plan.reduction.is_associative and plan.reduction.is_commutative

    def as_states(self, pairs: Stream, scope: Scope) -> Stream:
        """Makes each value a state of its own."""
        return Transform([RowStep("map_values", self.create)]).apply(pairs, scope) if self.create else pairs

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        found = None if shape is None else self._planned(shape, settings)
        verdict = verdict_on(found if found is None or isinstance(found, Declined) else True)
        return [f"{self.name}({describe_function(self.merge)}): {verdict}"]
