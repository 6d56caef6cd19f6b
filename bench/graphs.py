"""Times whole-graph algorithms beside igraph: `python -m bench.graphs [JOB ...] [--edges N] [--graphs ...]`.

Each time runs from a Parquet file of edges to an array with a value for each vertex, and the arrays must agree.
"""

import argparse
import sys
import time
from pathlib import Path

import igraph
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spark_core.graph import GraphFrame
from spark_core.sql import SparkSession

JOBS, GRAPHS = ("pagerank", "components", "triangles"), ("skewed", "local")
EDGES_PER_VERTEX = 10


def edge_file(kind, edges):
    """`skewed` has degrees that follow a power law. In `local` most edges are short, so triangles are many."""
    path = Path(__file__).parent / "data" / f"graph-{kind}-{edges}.parquet"
    if not path.exists():
        draw, size = np.random.default_rng(0), edges // EDGES_PER_VERTEX
        if kind == "skewed":
            ends = (size * draw.random((2, edges)) ** 3).astype(np.int64)
        else:
            sources = draw.integers(size, size=edges)
            steps = np.where(draw.random(edges) < 0.9, draw.integers(-20, 21, edges), draw.integers(size, size=edges))
            ends = np.stack([sources, (sources + steps) % size])
        path.parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(list(draw.permutation(size)[ends]), ["src", "dst"]), path)
    return path


def ours(spark, job, path, size):
    graph = GraphFrame(spark.range(size), spark.read.parquet(str(path)))
    if job == "pagerank":
        result = graph.pageRank(tol=1e-7).vertices
    else:
        result = graph.connectedComponents() if job == "components" else graph.triangleCount()
    ids, values = (column.to_numpy() for column in result.toArrow().columns)
    return values[np.argsort(ids, kind="stable")]


def loaded(job, path, size):
    graph = igraph.Graph(size, directed=job != "triangles")
    graph.add_edges(np.column_stack([column.to_numpy() for column in pq.read_table(path).columns]))
    return graph


def theirs(job, graph, size):
    if job == "pagerank":
        return np.array(graph.pagerank()) * size
    if job == "components":
        _, least, labels = np.unique(graph.connected_components("weak").membership, True, True)
        return least[labels]
    # Its Python API counts the triangles of each vertex only on the way to this ratio.
    degrees = np.array(graph.simplify().degree())
    return np.rint(np.array(graph.transitivity_local_undirected(mode="zero")) * degrees * (degrees - 1) / 2)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS)
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    parser.add_argument("--edges", type=int, default=10_000_000)
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no such job: {', '.join(unknown)}")
    spark, size, all_agree = SparkSession.builder.getOrCreate(), options.edges // EDGES_PER_VERTEX, True
    print("| Graph | Job | spark-core | igraph: load + compute | Speed-up |\n|---|---|---|---|---|")
    for kind in options.graphs:
        path = edge_file(kind, options.edges)
        for job in options.jobs:
            our_time, found = timed(ours, spark, job, path, size)
            loading, graph = timed(loaded, job, path, size)
            computing, wanted = timed(theirs, job, graph, size)
            agrees = np.allclose(found, wanted, rtol=1e-4 if job == "pagerank" else 0, atol=0)
            all_agree &= agrees
            figures = f"{our_time:.2f} s | {loading:.1f} + {computing:.1f} s | {(loading + computing) / our_time:.1f}"
            print(f"| {kind} | {job} | {figures} |{'' if agrees else ' DIFFERENT'}", flush=True)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
