"""`Observation`: aggregates of the rows that pass a point of a query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spark_core.errors import AnalysisException, PySparkAssertionError, PySparkRuntimeError, PySparkValueError
from spark_core.planner import plans as p
from spark_core.planner import syntax as s

from .checks import check_type
from .column import Column

if TYPE_CHECKING:
    from .dataframe import DataFrame

__all__ = ["Observation"]


class Observation:
    def __init__(self, name: str | None = None) -> None:
        if name is not None and not check_type("name", name, str):
            raise PySparkValueError("An observation's name cannot be empty.", "VALUE_NOT_NON_EMPTY_STR")
        self._name, self._is_used = name, False
        self._values: dict[str, Any] | None = None

    def _on(self, df: DataFrame, metrics: Sequence[Column]) -> DataFrame:
        if self._is_used:
            raise PySparkAssertionError("An Observation serves one call of observe.", "REUSE_OBSERVATION")
        try:
            nodes, relation = p.nodes_of(df.agg(*metrics)._relation.plan), df._relation
        except AnalysisException as error:
            if error.getCondition() not in ("MISSING_GROUP_BY", "MISSING_AGGREGATION"):
                raise
            condition = "INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE"
            raise AnalysisException("An observed metric reads columns only inside aggregates.", condition) from None
        read = p.reads_of(term for node in set(nodes).difference(p.nodes_of(relation.plan)) for term in node.terms)
        inputs = tuple([own for own in dict.fromkeys(relation.attributes) if own in read])

        def observe(rows: p.FromLineage) -> None:
            if self._values is None:
                renamed = p.Rename(rows, dict(zip(inputs, rows.columns, strict=True)))
                self._values = df._next(s.Analyzed(relation.but(plan=renamed))).agg(*metrics).collect()[0].asDict()

        self._is_used = True
        return df._next(s.Analyzed(relation.over(p.Observe(relation.plan, inputs, observe), below=None, grouper=None)))

    @property
    def get(self) -> dict[str, Any]:
        """The metrics of the first action."""
        if not self._is_used:
            raise PySparkAssertionError("Pass the Observation to DataFrame.observe first.", "NO_OBSERVE_BEFORE_GET")
        if self._values is None:
            raise PySparkRuntimeError("No action has run on the observed DataFrame yet.")
        return dict(self._values)
