"""Rounds in which vertices send messages along edges and update their own columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F
from spark_core.storagelevel import StorageLevel

from ..relations import check_range, deliver, named, triplets

if TYPE_CHECKING:
    from ..graphframe import GraphFrame

_MESSAGE, _ACTIVE = "_pregel_msg", "_pregel_is_active"


class Pregel:
    """A builder. Each round ends in a local checkpoint, so neither the plan nor memory grows with their number."""

    def __init__(self, graph: GraphFrame) -> None:
        self.graph, self._rounds = graph, 10
        self._columns: dict[str, tuple[Column, Column]] = {}
        self._messages: list[tuple[str, Column]] = []
        self._aggregate: Column | None = None
        self._starts_active = self._stays_active = F.lit(True)
        self._stops_when_silent = self._stops_when_inactive = self._skips_inactive = False
        self._level: StorageLevel | None = None
        self._fields: dict[str, list[str]] = {}

    def setMaxIter(self, value: int) -> Self:
        check_range("maxIter", value, 0)
        self._rounds = value
        return self

    def setCheckpointInterval(self, value: int) -> Self:
        """Has no effect."""
        return self

    def setUseLocalCheckpoints(self, value: bool) -> Self:
        """Has no effect."""
        return self

    def setIntermediateStorageLevel(self, storage_level: StorageLevel) -> Self:
        self._level = storage_level
        return self

    def setEarlyStopping(self, value: bool) -> Self:
        """Whether to stop at a round whose messages are all null, before its update."""
        self._stops_when_silent = value
        return self

    def setStopIfAllNonActiveVertices(self, value: bool) -> Self:
        self._stops_when_inactive = value
        return self

    def setSkipMessagesFromNonActiveVertices(self, value: bool) -> Self:
        self._skips_inactive = value
        return self

    def setInitialActiveVertexExpression(self, value: Column) -> Self:
        self._starts_active = value
        return self

    def setUpdateActiveVertexExpression(self, value: Column) -> Self:
        """Like any update, it sees the round's message and the columns as they were before it."""
        self._stays_active = value
        return self

    def withVertexColumn(self, colName: str, initialExpr: Column, updateAfterAggMsgsExpr: Column) -> Self:
        """In the update, `msg()` is null for a vertex that got no message."""
        if colName in self.graph.vertices.columns:
            raise IllegalArgumentException(f"The vertices have a column {colName} already.")
        self._columns[colName] = initialExpr, updateAfterAggMsgsExpr
        return self

    def sendMsgToSrc(self, msgExpr: Column) -> Self:
        """Adds a message for each edge. A null is not sent."""
        self._messages.append(("src", msgExpr))
        return self

    def sendMsgToDst(self, msgExpr: Column) -> Self:
        """Adds a message for each edge. A null is not sent."""
        self._messages.append(("dst", msgExpr))
        return self

    def aggMsgs(self, aggExpr: Column) -> Self:
        self._aggregate = aggExpr
        return self

    def required_src_columns(self, col_name: str, *col_names: str) -> Self:
        self._fields["src"] = ["id", _ACTIVE, col_name, *col_names]
        return self

    def required_dst_columns(self, col_name: str, *col_names: str) -> Self:
        self._fields["dst"] = ["id", _ACTIVE, col_name, *col_names]
        return self

    def required_edge_columns(self, col_name: str, *col_names: str) -> Self:
        self._fields["edge"] = ["src", "dst", col_name, *col_names]
        return self

    def run(self) -> DataFrame:
        """The vertices, with their new columns as the last round left them."""
        if not (self._columns and self._messages) or self._aggregate is None:
            raise IllegalArgumentException("Pregel needs withVertexColumn, sendMsgToSrc or sendMsgToDst, and aggMsgs.")
        columns = {**self._columns, _ACTIVE: (self._starts_active, self._stays_active)}
        given = [*map(named, self.graph.vertices.columns)]
        initial, updated = ([own[at].alias(name) for name, own in columns.items()] for at in (0, 1))
        messages = self._messages
        if self._skips_inactive:
            senders = {"src": self.dst(_ACTIVE), "dst": self.src(_ACTIVE)}
            messages = [(end, F.when(senders[end], message)) for end, message in messages]
        edges, state = self._kept(self.graph.edges), self._kept(self.graph.vertices.select(*given, *initial))
        fields = [*map(self._fields.get, ("src", "edge", "dst"))]
        for _ in range(self._rounds):
            sent = deliver(triplets(state, edges, fields), _MESSAGE, messages).where(self.msg().isNotNull())
            received = sent.groupBy("id").agg(self._aggregate.alias(_MESSAGE))
            if self._stops_when_silent and (received := self._kept(received)).isEmpty():
                break
            state = self._kept(state.join(received, "id", "left").select(*given, *updated))
            if self._stops_when_inactive and state.where(_ACTIVE).isEmpty():
                break
        return state.drop(_ACTIVE)

    def _kept(self, df: DataFrame) -> DataFrame:
        return df.localCheckpoint(storageLevel=self._level)

    @staticmethod
    def msg() -> Column:
        return F.col(_MESSAGE)

    @staticmethod
    def src(colName: str) -> Column:
        return F.col(f"src.{colName}")

    @staticmethod
    def dst(colName: str) -> Column:
        return F.col(f"dst.{colName}")

    @staticmethod
    def edge(colName: str) -> Column:
        return F.col(f"edge.{colName}")
