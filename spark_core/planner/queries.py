"""A relation on its way to rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from spark_core.columnar.collecting import collector_paused
from spark_core.context import SparkContext
from spark_core.errors.depth import deep_recursion
from spark_core.execution.results import Collect, Count
from spark_core.sqlsettings import SqlSettings

from . import plans as p
from .analyzer import Relation
from .lineages import Rows
from .optimizer import optimize
from .physical.execution import Execution
from .physical.flow import Flow
from .physical.stages import Stages


class Query:
    """`cached` has, for each plan whose rows are kept, the nodes that read some of its columns in its place."""

    def __init__(
        self,
        relation: Relation,
        context: SparkContext,
        settings: SqlSettings,
        cached: Mapping[p.Plan, Sequence[p.FromLineage]],
    ) -> None:
        self.relation, self.stages = relation, Stages(context, settings)
        with deep_recursion, collector_paused():
            self.plan, self.columns, self.estimator = optimize(relation.plan, relation.attributes, settings, cached)
        self.decisions: dict[p.Plan, tuple[str, int]] = {}
        self.has_run = False

    def rows(self) -> Rows:
        """Runs all stages but the last. The batches are structs of the relation's columns."""
        with deep_recursion:
            self.stages.broadcast_bytes = 0
            execution = Execution(self.plan, self.stages, self.estimator)
            self.decisions, self.has_run = execution.decisions, True
            return execution.flow(self.plan, set(self.columns)).rows(self.columns)

    def discard(self) -> None:
        """Computes every row."""
        self.stages.run("count", self.rows().node, Count())

    def collect(self, sink: Collect | None = None) -> list[Any]:
        """Our batches, or those that the sink makes."""
        flow = Flow(self.rows())
        node = (flow.gather() if self.stages.is_small(flow) else flow).node
        stage = self.stages.run("collect", node, sink or Collect())
        return [batch for output in stage.results() for batch in output.value if len(batch)]
