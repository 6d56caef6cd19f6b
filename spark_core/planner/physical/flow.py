"""A pipeline being built. Filters and projections pile up, and become one program when rows must move."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import inf

from spark_core.columnar import Shape
from spark_core.errors import AnalysisException
from spark_core.execution.closures import Ready
from spark_core.execution.relational.steps import AddColumn, Evaluate, Step
from spark_core.expressions.builders import choose, field
from spark_core.expressions.tree import Expression, Input, ListOf, Struct, Zeros
from spark_core.rdd.lineage import Node, Regrouped, Transformed

from ..lineages import Rows
from ..terms import SEPARATE, Apply, Attribute, Term
from ..values import all_of, as_optional, lower, present


def fields_of(struct: Expression) -> list[Expression]:
    return [field(struct, position) for position in range(len(struct.shape.children))]


def struct_of_values(values: Iterable[Expression]) -> Expression:
    return Struct(tuple(values))


class Flow:
    """`values` are the attributes, and the terms computed from them, as expressions of the current row."""

    def __init__(self, rows: Rows, attributes: Iterable[Attribute] = ()) -> None:
        self._node, self.shape, self.nbytes = rows
        self._steps: list[Step] = []
        self._tests: list[Expression] = []
        self.values: dict[Term, Expression] = {}
        self.depth = 0  # steps and tests, each of which takes room on a task's stack
        self.bind(attributes, self.row)

    @property
    def row(self) -> Expression:
        return Input(0, self.shape)

    @property
    def partitions(self) -> int:
        return self._node.partitions

    def bind(self, terms: Iterable[Term], struct: Expression) -> None:
        self.values.update((term, field(struct, position)) for position, term in enumerate(terms))

    def value(self, term: Term) -> Expression:
        return lower(term, self.values)

    def struct(self, terms: Iterable[Term]) -> Expression:
        return struct_of_values([self.value(term) for term in terms])

    def prepare(self, terms: Iterable[Term]) -> None:
        """Adds the columns that these terms need and no expression can compute."""
        for term in terms:
            if not term.traits & SEPARATE or term in self.values:
                continue
            self.prepare(term.children)
            if type(term) is Apply and term.operation.traits & SEPARATE:
                if not term.reads <= self.values.keys():
                    message = f"{term.operation.name} cannot read the variable of a lambda."
                    raise AnalysisException(message, "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF")
                kept = [own for own in self.values if type(own) is Attribute or own.traits & SEPARATE]
                arguments = self.struct(term.children)
                self.emit(Struct((self.struct(kept), arguments)))
                maker = term.operation.lower(term, *arguments.shape.children)
                self.then(AddColumn(maker, self.shape.children[0]))
                self.nbytes = inf if maker.is_users else self.nbytes
                self.bind(kept, field(self.row, 0))
                self.values[term] = field(self.row, 1)

    def where(self, condition: Term) -> None:
        self.prepare([condition])
        self.require(present(self.value(condition)))

    def require(self, test: Expression) -> None:
        self._tests.append(test)
        self.depth += 1

    def emit(self, value: Expression) -> Flow:
        """Makes this value the row."""
        is_same = value is self.row or (value.shape is self.shape and value is struct_of_values(fields_of(self.row)))
        if is_same and not self._tests:
            self.values = {}
            return self
        return self.emit_items(ListOf((value,)))

    def emit_items(self, items: Expression, step: type[Evaluate] = Evaluate) -> Flow:
        # Cheap tests run together. A costly one sees only the rows that are left.
        rounds = [
            own
            for is_costly, run in groupby(self._tests, lambda test: test.is_costly)
            for own in (run if is_costly else [all_of(list(run))])
        ]
        for test in reversed(rounds):
            items = choose(test, items, Zeros(items.shape))
        self._tests = []
        return self.then(step(items, self.shape))

    def then(self, step: Step) -> Flow:
        assert not self._tests
        self._steps.append(step)
        self.depth += 1
        self.shape, self.values = step.output, {}
        return self

    def gather(self) -> Flow:
        """One task takes all partitions in turn."""
        if self.partitions != 1:
            self._node = Node(Regrouped("CoalescedRDD", [self.node], [range(self.partitions)]))
        return self

    @property
    def node(self) -> Node:
        """The rows as of the last step."""
        if self._steps:
            self._node, self._steps = Node(Transformed(self._node, Ready(*self._steps))), []
        return self._node

    def rows(self, attributes: Sequence[Term], shapes: Sequence[Shape] | None = None) -> Rows:
        """Ends the flow. A value is made optional if its shape in `shapes` is."""
        values = [self.value(own) for own in attributes]
        wanted = zip(values, shapes or [value.shape for value in values], strict=True)
        self.emit(struct_of_values([value if value.shape is shape else as_optional(value) for value, shape in wanted]))
        return Rows(self.node, self.shape, self.nbytes)
