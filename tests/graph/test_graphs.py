"""Graphs, against NetworkX and plain Python."""

import gc
import random
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pytest
from contexts import running_context

from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.graph import GraphFrame
from spark_core.graph.examples import Graphs
from spark_core.graph.lib import AggregateMessages as AM  # noqa: N817
from spark_core.graph.lib import Pregel
from spark_core.sql import SparkSession
from spark_core.sql import functions as F

# So little that the edges lie in several parts, and spill.
CRAMPED = {"spark.driver.memory": "12k", "spark.core.batchRows": "64"}


class Case(NamedTuple):
    ours: GraphFrame
    theirs: nx.MultiDiGraph
    ids: list


def graph_of(spark, ids, pairs, kind="long"):
    vertices = spark.createDataFrame([(own, at) for at, own in enumerate(ids)], f"id {kind}, at int")
    edges = spark.createDataFrame([(*own, at) for at, own in enumerate(pairs)], f"src {kind}, dst {kind}, at int")
    theirs = nx.MultiDiGraph()
    theirs.add_nodes_from(ids)
    theirs.add_edges_from(pairs)
    return Case(GraphFrame(vertices, edges), theirs, ids)


@pytest.fixture(scope="module", params=[("int", {}), ("string", {}), ("long", CRAMPED)], ids=lambda own: own[0])
def case(request):
    """Self-loops, repeated edges, isolated vertices, dead ends, and components of several sizes."""
    kind, settings = request.param
    draw = random.Random(kind)
    ids = draw.sample(range(-500, 500), 60)
    ids = [f"é{own}" if kind == "string" else own * 10**12 if kind == "long" else own for own in ids]
    pairs = [
        tuple(draw.choices(ids[a:b], k=2)) for a, b, n in ((0, 12, 50), (8, 40, 45), (40, 55, 18)) for _ in range(n)
    ]
    pairs += [*pairs[::9], (ids[0], ids[0]), (ids[55], ids[55])]
    return graph_of(SparkSession(running_context(**settings)), ids, pairs, kind)


def by_id(df, name):
    rows = df.select("id", name).collect()
    assert len(rows) == len(dict(rows))
    return dict(rows)


def groups(df, name):
    found = {}
    for own, label in by_id(df, name).items():
        found.setdefault(label, set()).add(own)
    return found


def as_sets(sets):
    return set(map(frozenset, sets))


def test_degrees(case):
    g, theirs, _ = case
    for df, name, degrees in (
        (g.degrees, "degree", theirs.degree),
        (g.inDegrees, "inDegree", theirs.in_degree),
        (g.outDegrees, "outDegree", theirs.out_degree),
        (g.as_reversed().inDegrees, "inDegree", theirs.out_degree),
        (g.as_undirected().inDegrees, "inDegree", theirs.degree),
    ):
        assert by_id(df, name) == {own: degree for own, degree in degrees if degree}
        assert df.dtypes[1] == (name, "int")


def test_filters(case):
    g, theirs, ids = case
    part, wanted = g.filterVertices("at < 20"), theirs.subgraph(ids[:20])
    assert Counter(part.edges.select("src", "dst").collect()) == Counter(wanted.edges())
    assert Counter(part.triplets.select("src.id", "dst.id").collect()) == Counter(wanted.edges())
    assert set(by_id(g.dropIsolatedVertices().vertices, "at")) == set(ids) - set(nx.isolates(theirs))
    assert g.filterEdges(F.col("at") < 3).edges.count() == 3


def test_pagerank(case):
    g, theirs, ids = case
    wanted = {own: rank * len(ids) for own, rank in nx.pagerank(theirs, 0.5, tol=1e-13).items()}
    for ranked in (g.pageRank(0.5, maxIter=25), g.pageRank(0.5, tol=1e-8)):
        ranks = by_id(ranked.vertices, "pagerank")
        assert ranks == pytest.approx(wanted, rel=1e-6)
        assert sum(ranks.values()) == pytest.approx(len(ids), rel=1e-12)
    assert (ranked.vertices.columns, ranked.edges.columns) == (["id", "at", "pagerank"], ["src", "dst", "at", "weight"])
    weights = Counter(ranked.edges.select("src", "weight").collect())
    assert weights == {(own, 1 / degree): degree for own, degree in theirs.out_degree if degree}


def test_personalized_pagerank(case):
    g, theirs, ids = case
    sources = [ids[3], ids[59]]
    vectors = by_id(g.parallelPersonalizedPageRank(0.5, sources, 25).vertices, "pageranks")
    for at, source in enumerate(sources):
        wanted = pytest.approx(nx.pagerank(theirs, 0.5, {source: 1}, tol=1e-13), abs=1e-6)
        assert {own: vector[at] for own, vector in vectors.items()} == wanted
        assert by_id(g.pageRank(0.5, source, tol=1e-9).vertices, "pagerank") == wanted


def test_components(case):
    g, theirs, ids = case
    weak = {min(own): own for own in nx.weakly_connected_components(theirs)}
    strong = {min(own): own for own in nx.strongly_connected_components(theirs)}
    assert groups(g.connectedComponents(useLabelsAsComponents=True), "component") == weak
    for df, wanted in ((g.connectedComponents(), weak), (g.stronglyConnectedComponents(10), strong)):
        found = groups(df, "component")
        assert df.dtypes[1:] == [("at", "int"), ("component", "bigint")]
        assert as_sets(found.values()) == as_sets(wanted.values())
        assert isinstance(ids[0], str) or found == wanted
    near = g.connectedComponents("graphx", useLabelsAsComponents=True, max_iter=2)
    assert by_id(near, "component") == {own: min(nx.ego_graph(theirs, own, 2, undirected=True)) for own in ids}


def test_triangles(case):
    assert by_id(case.ours.triangleCount(), "count") == nx.triangles(nx.Graph(case.theirs))


@pytest.mark.parametrize("is_directed", [True, False])
def test_shortest_paths(case, is_directed):
    g, theirs, ids = case
    landmarks = [ids[2], ids[30], ids[59]]
    lengths = dict(nx.shortest_path_length(theirs if is_directed else theirs.to_undirected()))
    wanted = {own: {goal: lengths[own][goal] for goal in landmarks if goal in lengths[own]} for own in ids}
    assert by_id(g.shortestPaths(landmarks, is_directed=is_directed), "distances") == wanted


def test_bfs(case):
    g, theirs, ids = case
    lengths = nx.shortest_path_length(theirs, ids[0])
    goal = max(lengths, key=lambda own: min(lengths[own], 4))
    hops, is_goal = lengths[goal], f"at = {ids.index(goal)}"
    paths = g.bfs("at = 0", is_goal)
    assert paths.columns == ["from", *[f"{kind}{at}" for at in range(hops) for kind in "ve"][1:], "to"]
    wanted = Counter(
        tuple([edge[0] for edge in path] + [goal]) for path in nx.all_simple_edge_paths(theirs, ids[0], goal, hops)
    )
    assert Counter(tuple(own.id for own in row[::2]) for row in paths.collect()) == wanted
    assert g.bfs("at = 0", is_goal, maxPathLength=hops - 1).isEmpty()
    assert g.bfs("at = 0", is_goal, edgeFilter="at < 0").isEmpty()
    assert g.bfs("at < 2", "at > 0").select("from.at", "to.at").collect() == [(1, 1)]


def test_aggregate_messages(case):
    g, theirs, ids = case
    wanted = Counter()
    for a, b in theirs.edges():
        wanted.update({a: ids.index(b)})
        wanted.update({b: ids.index(a)})
    assert by_id(g.aggregateMessages(F.sum(AM.msg).alias("n"), AM.dst["at"], "src.at"), "n") == dict(wanted)
    both = g.aggregateMessages(["count(MSG.id) AS n", "max(MSG.at)"], sendToDst=["src.id", AM.edge["at"]])
    assert by_id(both, "n") == {own: degree for own, degree in theirs.in_degree if degree}


@pytest.mark.parametrize("stop", ["setEarlyStopping", "setStopIfAllNonActiveVertices"])
def test_pregel(case, stop):
    g, theirs, ids = case
    is_nearer = Pregel.msg() < F.coalesce("hops", F.lit(99))
    pregel = (
        g.pregel.setMaxIter(10**6)
        .withVertexColumn("hops", F.when(F.col("at") == 0, 0), F.least("hops", Pregel.msg()))
        .sendMsgToDst(Pregel.src("hops") + 1)
        .aggMsgs(F.min(Pregel.msg()))
        .setUpdateActiveVertexExpression(is_nearer)
        .setSkipMessagesFromNonActiveVertices(True)
        .required_src_columns("hops")
    )
    result = getattr(pregel, stop)(True).run()
    assert result.columns == ["id", "at", "hops"]
    assert by_id(result, "hops") == dict.fromkeys(ids) | nx.shortest_path_length(theirs, ids[0])


PAIRS = [(0, 1), (0, 1), (1, 0), (1, 2), (2, 0), (2, 2), (2, 3)]
LINKS = Counter(PAIRS)


@pytest.fixture
def small(spark):
    return graph_of(spark, list(range(5)), PAIRS).ours


@pytest.mark.parametrize(
    ("pattern", "columns", "matches"),
    [
        ("(a)", "a", lambda a: 1),
        ("(a)-[e]->(b)", "a e b", lambda a, b: LINKS[a, b]),
        ("(a)<-[]-(b)", "a b", lambda a, b: LINKS[b, a]),
        ("(a)-[]->(a)", "a", lambda a: LINKS[a, a]),
        ("(a)-[]->()", "a", lambda a: sum(LINKS[a, b] for b in range(5))),
        ("(a)<-[e]->(b)", "a e1 b e2", lambda a, b: LINKS[a, b] * LINKS[b, a]),
        ("(a)-[e]-(b)", "a e b _pattern _direction", lambda a, b: LINKS[a, b] + LINKS[b, a]),
        ("(a)-[]->(b); !(b)-[]->(a)", "a b", lambda a, b: LINKS[a, b] * (not LINKS[b, a])),
        ("!(a)-[]->(b)", "a b", lambda a, b: not LINKS[a, b]),
        ("(a); !()-[]->(a)", "a", lambda a: a == 4),
        ("(a)-[]->(b); (c)", "a b c", lambda a, b, c: LINKS[a, b]),
        ("(a)-[]->(b); (b)-[]->(c); (c)-[]->(a)", "a b c", lambda a, b, c: LINKS[a, b] * LINKS[b, c] * LINKS[c, a]),
        ("(a)-[e*2]->(b)", "a e1 _v1 e2 b", lambda a, b: sum(LINKS[a, v] * LINKS[v, b] for v in range(5))),
        (
            "(a)-[*1..2]->(b)",
            "a _v1 b _hop _pattern _direction",
            lambda a, b: LINKS[a, b] + sum(LINKS[a, v] * LINKS[v, b] for v in range(5)),
        ),
    ],
)
def test_motifs(small, pattern, columns, matches):
    found, names = small.find(pattern), [name for name in columns.split() if name in "abc"]
    assert found.columns == columns.split()
    wanted = +Counter({own: matches(*own) for own in product(range(5), repeat=len(names))})
    assert Counter(found.select([f"{name}.id" for name in names]).collect()) == wanted


@pytest.mark.parametrize(
    "pattern",
    ["(a)->(b)", "()-[]->()", "!(a)-[e]->(b)", "!(a)", "(a)-[a]->(b)", "(a)-[e]->(b); (b)-[e]->(c)", "(a)-[*2..]->(b)"],
)
def test_bad_motifs(small, pattern):
    with pytest.raises(IllegalArgumentException, match="motif"):
        small.find(pattern)


def test_the_graph_of_tutorials(spark):
    paths = Graphs(spark).friends().bfs("name = 'Esther'", "age < 32", "relationship != 'friend'")
    assert paths.select("from.name", "v1.name", "to.name").collect() == [("Esther", "Fanny", "Charlie")]


def test_degrees_by_type(small):
    typed = GraphFrame(small.vertices, small.edges.withColumn("kind", F.expr("if(at < 3, 'x', 'y')")))
    assert by_id(typed.type_out_degree("kind"), "outDegrees") == {0: (2, 0), 1: (1, 1), 2: (0, 3)}
    assert by_id(typed.type_degree("kind", ["y"]), "degrees.y") == {0: 1, 1: 1, 2: 5, 3: 1}


def test_label_propagation_finds_planted_communities(spark):
    planted = nx.planted_partition_graph(8, 40, 0.5, 0.01, seed=1)
    g = graph_of(spark, list(planted), list(planted.edges)).ours
    assert as_sets(groups(g.labelPropagation(10), "label").values()) == as_sets(planted.graph["partition"])


def test_more_landmarks_than_a_word_has_bits(spark):
    g = graph_of(spark, list(range(70)), [(own, own // 2) for own in range(70)]).ours
    found = by_id(g.shortestPaths([*range(70), 1000]), "distances")
    assert found[69] == {69: 0, 34: 1, 17: 2, 8: 3, 4: 4, 2: 5, 1: 6, 0: 7}


@pytest.mark.parametrize("ids", [[], [7, 8]])
def test_no_edges_but_one_whose_end_is_no_vertex(spark, ids):
    g = graph_of(spark, ids, [(7, 9)]).ours
    assert by_id(g.pageRank(maxIter=2).vertices, "pagerank") == pytest.approx(dict.fromkeys(ids, 1))
    assert by_id(g.triangleCount(), "count") == dict.fromkeys(ids, 0)
    assert by_id(g.shortestPaths([7]), "distances") == {own: {7: 0} if own == 7 else {} for own in ids}
    for df in (g.connectedComponents(), g.stronglyConnectedComponents(1), g.labelPropagation(1)):
        assert by_id(df, df.columns[-1]) == {own: own for own in ids}
    with pytest.raises(ValueError, match="no vertex's id"):
        g.validate()


def test_an_algorithm_runs_on_the_result_of_another(small):
    ranked = small.pageRank(maxIter=1).pageRank(maxIter=2)
    assert by_id(ranked.vertices, "pagerank") == by_id(small.pageRank(maxIter=2).vertices, "pagerank")
    assert ranked.connectedComponents().columns == ["id", "at", "pagerank", "component"]


def test_other_columns_may_have_any_name(small):
    extra = dict.fromkeys(["_id", "_src", "_end", "a.b"], F.lit(1))
    g = GraphFrame(small.vertices.withColumns(extra), small.edges.withColumns(extra))
    ranked = g.filterVertices("at < 4").dropIsolatedVertices().pageRank(maxIter=1)
    assert ranked.edges.columns == [*g.edges.columns, "weight"]
    assert ranked.connectedComponents().where("id = 3").drop("pagerank").collect() == [(3, 3, 1, 1, 1, 1, 0)]


def test_pregel_keeps_nothing_of_earlier_rounds(small):
    def live_blocks(rounds):
        pregel = small.pregel.setMaxIter(rounds).withVertexColumn("n", F.lit(0), F.col("n") + 1)
        result = pregel.sendMsgToSrc(Pregel.dst("n")).aggMsgs(F.max(Pregel.msg())).run()
        assert set(by_id(result, "n").values()) == {rounds}
        gc.collect()
        return sum(type(own).__name__ == "Block" for own in gc.get_objects())

    assert live_blocks(2) >= live_blocks(20) > 0


def test_mistakes_are_named(spark, small):
    for mistake, words in (
        (lambda: GraphFrame(small.edges, small.edges), "need a column id"),
        (small.pageRank, "one of maxIter and tol"),
        (lambda: small.pageRank(2, maxIter=1), "resetProbability"),
        (lambda: small.pageRank(sourceId=9, maxIter=1), "source 9"),
        (lambda: small.connectedComponents("fast"), "no algorithm 'fast'"),
        (small.pregel.run, "aggMsgs"),
        (GraphFrame(spark.createDataFrame([(None,)], "id long"), small.edges).triangleCount, "id has a null"),
        (graph_of(spark, [1, 1], []).ours.validate, "2 vertices have the id 1"),
        (small.svdPlusPlus, "svdPlusPlus is not built"),
    ):
        with pytest.raises(Exception, match=words):
            mistake()


def test_too_many_vertices_name_the_setting():
    spark = SparkSession(running_context(**CRAMPED))
    with pytest.raises(SparkRuntimeException, match=r"spark\.driver\.memory"):
        GraphFrame(spark.range(200), spark.range(1).selectExpr("id src", "id dst")).connectedComponents()


def test_the_example():
    example = Path(__file__).parents[2] / "examples" / "characters.py"
    command = [sys.executable, "-m", "spark_core", "submit", example]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    theirs = nx.les_miserables_graph()
    ranks = nx.pagerank(theirs, weight=None)
    assert [line.split("|")[1].strip() for line in lines[3:8]] == sorted(ranks, key=ranks.get, reverse=True)[:5]
    assert f"{sum(nx.triangles(theirs).values()) // 3} triangles" in lines
