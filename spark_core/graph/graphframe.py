"""The public class. Arguments about checkpoints, storage and joins are accepted, and change no result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from spark_core import datatypes as t
from spark_core.errors import IllegalArgumentException, PySparkNotImplementedError, PySparkValueError
from spark_core.ml.engine.arrays import rows_as_lists
from spark_core.ml.engine.columns import VECTOR
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F
from spark_core.sql.checks import check_type
from spark_core.storagelevel import StorageLevel

from . import algorithms, motifs, relations
from .lib.aggregate_messages import MESSAGE
from .lib.pregel import Pregel
from .numbered import Numbered
from .relations import among, check_choice, check_range, expression, named

ID, SRC, DST, EDGE, WEIGHT = "id", "src", "dst", "edge", "weight"
_LEVEL = StorageLevel.MEMORY_AND_DISK_DESER
_UNLIMITED = 2**31 - 2
Expressions = Sequence[Column | str] | Column | str


def _listed(given: Expressions | None) -> list[Column]:
    return [*map(expression, [given] if isinstance(given, Column | str) else given or ())]


def _not_built(name: str) -> Any:
    def refuse(*_arguments: Any, **_options: Any) -> NoReturn:
        raise PySparkNotImplementedError(f"GraphFrame.{name} is not built.")

    return refuse


class GraphFrame:
    """A directed graph: vertices with a column `id`, and edges with `src` and `dst`. Both may have other columns."""

    ID, SRC, DST, EDGE, WEIGHT = ID, SRC, DST, EDGE, WEIGHT

    def __init__(self, v: DataFrame, e: DataFrame) -> None:
        self._vertices, self._edges = check_type("v", v, DataFrame), check_type("e", e, DataFrame)
        for what, df, name in (("vertices", v, ID), ("edges", e, SRC), ("edges", e, DST)):
            if name not in df.columns:
                raise PySparkValueError(f"The {what} need a column {name}, and have {', '.join(df.columns)}.")

    def __repr__(self) -> str:
        def described(df: DataFrame, *keys: str) -> str:
            names = dict.fromkeys([*keys, *df.columns])
            return repr(df.select(*map(named, names))).removeprefix("DataFrame")

        return f"GraphFrame(v:{described(self._vertices, ID)}, e:{described(self._edges, SRC, DST)})"

    @property
    def vertices(self) -> DataFrame:
        return self._vertices

    nodes = vertices

    @property
    def edges(self) -> DataFrame:
        return self._edges

    def cache(self) -> GraphFrame:
        return self.persist(_LEVEL)

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> GraphFrame:
        self._vertices.persist(storageLevel)
        self._edges.persist(storageLevel)
        return self

    def unpersist(self, blocking: bool = False) -> GraphFrame:
        self._vertices.unpersist(blocking)
        self._edges.unpersist(blocking)
        return self

    def validate(self, check_vertices: bool = True, intermediate_storage_level: StorageLevel = _LEVEL) -> None:
        """Raises a ValueError for an id that repeats or, with `check_vertices`, an edge's end that is no vertex."""
        if row := self._vertices.groupBy(ID).count().where("count > 1").first():
            raise PySparkValueError(f"{row[1]} vertices have the id {row[0]!r}.")
        if check_vertices and (row := self._ends(SRC, DST).join(self._vertices, ID, "anti").first()):
            raise PySparkValueError(f"An edge has the end {row[0]!r}, which is no vertex's id.")

    def _ends(self, *ends: str, beside: Sequence[Column] = ()) -> DataFrame:
        first, *others = [self._edges.select(F.col(end).alias(ID), *beside) for end in ends]
        return first.union(*others) if others else first

    def _degrees(self, name: str, *ends: str) -> DataFrame:
        return self._ends(*ends).groupBy(ID).agg(F.count("*").cast("int").alias(name))

    @property
    def outDegrees(self) -> DataFrame:
        """Of the vertices that have such an edge, as are `inDegrees` and `degrees`."""
        return self._degrees("outDegree", SRC)

    @property
    def inDegrees(self) -> DataFrame:
        return self._degrees("inDegree", DST)

    @property
    def degrees(self) -> DataFrame:
        return self._degrees("degree", SRC, DST)

    def _type_degrees(self, name: str, column: str, types: list[Any] | None, *ends: str) -> DataFrame:
        if types is None:
            types = [row[0] for row in self._edges.select(column).distinct().sort(column).collect()]
        counts = [
            F.count_if(F.col("type").eqNullSafe(own)).cast("int").alias("null" if own is None else str(own))
            for own in types
        ]
        return self._ends(*ends, beside=[F.col(column).alias("type")]).groupBy(ID).agg(F.struct(*counts).alias(name))

    def type_out_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        """A struct with a count for each value of that column of the edges."""
        return self._type_degrees("outDegrees", edge_type_col, edge_types, SRC)

    def type_in_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        return self._type_degrees("inDegrees", edge_type_col, edge_types, DST)

    def type_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        return self._type_degrees("degrees", edge_type_col, edge_types, SRC, DST)

    @property
    def triplets(self) -> DataFrame:
        """The structs `src`, `edge` and `dst` for each edge."""
        return relations.triplets(self._vertices, self._edges)

    def filterVertices(self, condition: str | Column) -> GraphFrame:
        """The edges of the other vertices go too."""
        vertices = self._vertices.where(condition)
        return GraphFrame(vertices, among(self._edges, vertices))

    def filterEdges(self, condition: str | Column) -> GraphFrame:
        return GraphFrame(self._vertices, self._edges.where(condition))

    def dropIsolatedVertices(self) -> GraphFrame:
        ends = self._ends(SRC, DST).toDF("_graph_id")
        return GraphFrame(self._vertices.join(ends, F.col(ID) == F.col("_graph_id"), "semi"), self._edges)

    def as_reversed(self) -> GraphFrame:
        return GraphFrame(self._vertices, self._edges.withColumns({SRC: F.col(DST), DST: F.col(SRC)}))

    def as_undirected(self) -> GraphFrame:
        """Each edge and its reverse."""
        return GraphFrame(self._vertices, self._edges.union(self.as_reversed().edges))

    def find(self, pattern: str) -> DataFrame:
        """A row for each match of a motif such as `(a)-[e]->(b); !(b)-[]->(a)`, with a struct for each name."""
        return motifs.find(self._vertices, self._edges, pattern)

    def bfs(
        self,
        fromExpr: Column | str,
        toExpr: Column | str,
        edgeFilter: Column | str | None = None,
        maxPathLength: int = 10,
    ) -> DataFrame:
        """All the shortest paths from one set of vertices to another, as `from`, `e0`, `v1`, `e1`, ... `to`."""
        check_range("maxPathLength", maxPathLength, 0)
        edges = self._edges if edgeFilter is None else self._edges.where(edgeFilter)
        return relations.shortest_paths_between(
            self._vertices, edges, expression(fromExpr), expression(toExpr), maxPathLength
        )

    def aggregateMessages(
        self,
        aggCol: Expressions,
        sendToSrc: Expressions | None = None,
        sendToDst: Expressions | None = None,
        intermediate_storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """A row for each vertex that gets a message. Several columns are sent as one struct."""
        sent = {SRC: _listed(sendToSrc), DST: _listed(sendToDst)}
        messages = [(end, own[0] if len(own) == 1 else F.struct(*own)) for end, own in sent.items() if own]
        if not messages:
            raise PySparkValueError("aggregateMessages needs sendToSrc, sendToDst or both.")
        return relations.deliver(self.triplets, MESSAGE, messages).groupBy(ID).agg(*_listed(aggCol))

    @property
    def pregel(self) -> Pregel:
        return Pregel(self)

    def _numbered(self, extra_bytes: int = 0) -> Numbered:
        return Numbered(self._vertices, self._edges, extra_bytes)

    def _sources(self, graph: Numbered, ids: Sequence[Any]) -> list[int | None]:
        numbers = graph.numbers_of(ids)
        if None in numbers:
            raise IllegalArgumentException(f"The source {ids[numbers.index(None)]!r} is no vertex's id.")
        return numbers

    def pageRank(
        self,
        resetProbability: float = 0.15,
        sourceId: Any | None = None,
        maxIter: int | None = None,
        tol: float | None = None,
    ) -> GraphFrame:
        """Adds `pagerank`, which sums to the number of vertices or, from a source, to 1. Edges get their `weight`."""
        if (maxIter is None) == (tol is None):
            raise PySparkValueError("pageRank needs one of maxIter and tol, and not both.")
        check_range("resetProbability", resetProbability, 0, 1)
        if maxIter is not None:
            check_range("maxIter", maxIter, 1)
        elif tol is not None:
            check_range("tol", tol, 0)
            if not resetProbability:
                raise IllegalArgumentException("With a resetProbability of 0 the ranks never settle. Give maxIter.")
        graph = self._numbered()
        source = None if sourceId is None else self._sources(graph, [sourceId])[0]
        walk = algorithms.PageRank(graph, resetProbability)
        ranks = walk.after(maxIter, source) if maxIter else walk.within(tol or 0, source)
        vertices = graph.vertices_with("pagerank", graph.column(ranks.take, t.DoubleType()))
        return GraphFrame(vertices, graph.edges_with(WEIGHT, walk.weights))

    def parallelPersonalizedPageRank(
        self, resetProbability: float = 0.15, sourceIds: list[Any] | None = None, maxIter: int | None = None
    ) -> GraphFrame:
        """Adds `pageranks`, a vector with the rank from each source."""
        if not sourceIds or maxIter is None:
            raise PySparkValueError("parallelPersonalizedPageRank needs sourceIds and maxIter.")
        check_range("resetProbability", resetProbability, 0, 1)
        check_range("maxIter", maxIter, 1)
        graph = self._numbered(8 * len(sourceIds))
        sources, walk = self._sources(graph, sourceIds), algorithms.PageRank(graph, resetProbability)
        ranks = walk.from_each(maxIter, sources)
        vertices = graph.vertices_with("pageranks", graph.column(lambda numbers: ranks[numbers], VECTOR))
        return GraphFrame(vertices, graph.edges_with(WEIGHT, walk.weights))

    def connectedComponents(
        self,
        algorithm: str = "graphframes",
        checkpointInterval: int = 2,
        broadcastThreshold: int = 1000000,
        useLabelsAsComponents: bool = False,
        use_local_checkpoints: bool = False,
        max_iter: int = _UNLIMITED,
        storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """Adds `component`: its least id if ids are integers or `useLabelsAsComponents`, and else some number."""
        check_choice(algorithm, "graphframes", "two_phase", "randomized_contraction", "graphx")
        check_range("max_iter", max_iter, 1)
        graph = self._numbered()
        is_cut_short = algorithm == "graphx" and max_iter < graph.size
        labels = algorithms.least_within(graph, max_iter) if is_cut_short else algorithms.components(graph)
        return graph.labelled("component", labels, useLabelsAsComponents)

    def stronglyConnectedComponents(self, maxIter: int) -> DataFrame:
        """Adds `component`. The components are whole, however low `maxIter` is."""
        check_range("maxIter", maxIter, 1)
        graph = self._numbered()
        return graph.labelled("component", algorithms.strong_components(graph))

    def labelPropagation(
        self,
        maxIter: int,
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """Adds `label`. In each round every vertex takes the commonest label at the far ends of its edges."""
        check_choice(algorithm, "graphx", "graphframes")
        check_range("maxIter", maxIter, 1)
        graph = self._numbered()
        return graph.labelled("label", algorithms.propagated_labels(graph, maxIter))

    def shortestPaths(
        self,
        landmarks: list[Any],
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel = _LEVEL,
        is_directed: bool = True,
    ) -> DataFrame:
        """Adds `distances`, a map from each landmark that the vertex can reach to the number of edges on the way."""
        check_choice(algorithm, "graphx", "graphframes")
        if not (landmarks := list(dict.fromkeys(landmarks))):
            raise IllegalArgumentException("shortestPaths needs at least one landmark.")
        graph = self._numbered(4 * len(landmarks))
        found = algorithms.distances(graph, graph.numbers_of(landmarks), is_directed)
        lists = graph.column(lambda numbers: rows_as_lists(found[numbers]), t.ArrayType(t.IntegerType(), False))
        reached = F.map_filter(F.map_from_arrays(graph.ids(landmarks), lists), lambda _, distance: distance >= 0)
        return graph.vertices_with("distances", reached)

    def triangleCount(
        self, storage_level: StorageLevel = _LEVEL, algorithm: str = "exact", lg_nom_entries: int = 12
    ) -> DataFrame:
        """Adds `count`, which is exact under either algorithm. Directions, repeats and self-loops do not matter."""
        check_choice(algorithm, "exact", "approx")
        graph = self._numbered()
        return graph.vertices_with("count", graph.column(algorithms.triangles(graph).take, t.LongType()))

    powerIterationClustering = _not_built("powerIterationClustering")
    svdPlusPlus = _not_built("svdPlusPlus")
    detectingCycles = _not_built("detectingCycles")
    all_paths = _not_built("all_paths")
    aggregate_neighbors = _not_built("aggregate_neighbors")
    maximal_independent_set = _not_built("maximal_independent_set")
    k_core = _not_built("k_core")
    hyper_anf = _not_built("hyper_anf")
    neighborhood_aware_cdlp = _not_built("neighborhood_aware_cdlp")
