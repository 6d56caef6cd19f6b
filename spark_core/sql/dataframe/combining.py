"""Steps that take two DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spark_core.errors import AnalysisException
from spark_core.errors.places import at, caller
from spark_core.planner import plans as p
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation

from ..checks import check_type, wrong_type
from ..column import Column, call, expression_of, lit
from ..window import Window
from .arranging import Arranging
from .core import DataFrameCore

if TYPE_CHECKING:
    from . import DataFrame

_JOIN_KINDS = {
    **{kind: kind for kind in ("inner", "cross", "left", "right", "full", "semi", "anti")},
    "outer": "full",
    "fullouter": "full",
    "leftouter": "left",
    "rightouter": "right",
    "leftsemi": "semi",
    "leftanti": "anti",
}
_ROW, _RANK = "__row", "__rank"


def _source_of(other: Any) -> s.Query:
    if not isinstance(other, DataFrameCore):
        raise wrong_type("other", "a DataFrame", other)
    return other._source


def _one_of(name: str, value: Any, allowed: Sequence[str], condition: str) -> None:
    if str(value).lower().replace("_", "") not in allowed:
        message = f"`{name}` cannot be {value!r}. It is one of {', '.join(allowed)}."
        raise AnalysisException(at(caller(), message), condition)


def _without_projections(plan: p.Plan) -> list[p.Plan]:
    """The plan and those below it, down to the first that does more than add columns."""
    chain = [plan]
    while isinstance(plan, p.Extend):
        chain.append(plan := plan.child)
    return chain


class Combining(Arranging):
    def _join(self, other: DataFrame, on: Any, how: str | None, is_lateral: bool = False) -> DataFrame:
        _one_of("how", how or "inner", list(_JOIN_KINDS), "UNSUPPORTED_JOIN_TYPE")
        kind = _JOIN_KINDS[(how or "inner").lower().replace("_", "")]
        keys = [] if on is None else list(on) if isinstance(on, list | tuple) else [on]
        condition = using = None
        if keys and isinstance(keys[0], str):
            using = tuple([check_type("on", key, str) for key in keys])
        elif keys:
            condition = expression_of(call("and", *keys) if len(keys) > 1 else check_type("on", keys[0], Column, str))
        return self._next(s.Join(self._source, _source_of(other), kind, condition, using, False, is_lateral, caller()))

    def join(
        self, other: DataFrame, on: str | Column | list[str] | list[Column] | None = None, how: str | None = None
    ) -> DataFrame:
        """`on` is conditions, or the names of columns that both sides have and the result has once."""
        return self._join(other, on, how)

    def crossJoin(self, other: DataFrame) -> DataFrame:
        return self._join(other, None, "cross")

    def lateralJoin(self, other: DataFrame, on: Column | None = None, how: str | None = None) -> DataFrame:
        """`other` may read this side's columns, marked with `outer()`."""
        return self._join(other, on, how, True)

    def nearestByJoin(
        self,
        other: DataFrame,
        rankingExpression: Column,
        numResults: int,
        mode: str,
        direction: str,
        *,
        joinType: str = "inner",
    ) -> DataFrame:
        """Each row with its best `numResults` of the other side. The search is exact in either mode."""
        _one_of("mode", mode, ("approx", "exact"), "NEAREST_BY_JOIN.UNSUPPORTED_MODE")
        _one_of("direction", direction, ("distance", "similarity"), "NEAREST_BY_JOIN.UNSUPPORTED_DIRECTION")
        _one_of("joinType", joinType, ("inner", "left", "leftouter"), "NEAREST_BY_JOIN.UNSUPPORTED_JOIN_TYPE")
        if numResults < 1:
            raise AnalysisException("`numResults` is at least 1.", "NEAREST_BY_JOIN.NUM_RESULTS_OUT_OF_RANGE")
        pairs = self.withColumn(_ROW, call("monotonically_increasing_id")).join(other, None, joinType)
        best = rankingExpression.asc_nulls_last() if direction.lower() == "distance" else rankingExpression.desc()
        ranked = pairs.withColumn(_RANK, call("row_number").over(Window.partitionBy(_ROW).orderBy(best)))
        return ranked.filter(ranked[_RANK] <= numResults).drop(_ROW, _RANK)

    def _set_operation(
        self, kind: str, other: DataFrame, keeps: bool, by_name: bool = False, pads: bool = False
    ) -> DataFrame:
        return self._next(s.SetOperation(kind, self._source, _source_of(other), keeps, by_name, pads, caller()))

    def union(self, other: DataFrame) -> DataFrame:
        """Pairs columns by position, and keeps duplicates."""
        return self._set_operation("union", other, True)

    unionAll = union

    def unionByName(self, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
        return self._set_operation("union", other, True, True, allowMissingColumns)

    def intersect(self, other: DataFrame) -> DataFrame:
        return self._set_operation("intersect", other, False)

    def intersectAll(self, other: DataFrame) -> DataFrame:
        return self._set_operation("intersect", other, True)

    def subtract(self, other: DataFrame) -> DataFrame:
        """The distinct rows that the other lacks."""
        return self._set_operation("except", other, False)

    def exceptAll(self, other: DataFrame) -> DataFrame:
        return self._set_operation("except", other, True)

    def zip(self, other: DataFrame) -> DataFrame:
        """The columns of two DataFrames that were both selected from one."""
        left, right = self._relation, self._session._analyze(_source_of(other))
        plan, known, others = left.plan, set(_without_projections(left.plan)), _without_projections(right.plan)
        if others[-1] not in known:
            message = "zip takes DataFrames that only select or add columns of the same DataFrame. Use a join."
            raise AnalysisException(at(caller(), message), "ZIP_PLANS_NOT_MERGEABLE")
        for step in reversed(others):
            plan = plan if step in known else step.with_children(plan)
        return self._next(s.Analyzed(Relation(plan, left.columns + right.columns, (left, right))))

    def zipWithIndex(self, indexColName: str = "index") -> DataFrame:
        """Adds the rows' positions, from 0."""
        numbered = self.withColumn(_ROW, call("monotonically_increasing_id"))
        index = call("row_number").over(Window.orderBy(_ROW)) - lit(1).cast("long")
        return numbered.select("*", index.alias(indexColName)).drop(_ROW)
