"""Times a SQL suite on each engine, checks spark-core's answers against the others', and prints a table."""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench.catalog import HOME
from bench.sql import chart, suites
from bench.sql.answers import compare
from bench.sql.one_engine import ENGINES

OURS, PEERS = "spark-core", ("duckdb", "polars")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m bench.sql", description=__doc__)
    parser.add_argument("suite", choices=suites.SUITES)
    parser.add_argument("queries", nargs="*", metavar="QUERY", help="numbers, or programs' names; all by default")
    parser.add_argument("--cached", action="store_true", help="each engine first loads the tables into its memory")
    parser.add_argument("--held-out", action="store_true", help="other queries and data, which nothing is tuned to")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=[OURS, *PEERS])
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts; PySpark runs once")
    arguments = parser.parse_args()
    if arguments.held_out and arguments.suite in suites.TPC:
        parser.error("only the generated suites have held-out queries and data")
    return arguments


def run(engine, arguments, tables, queries):
    request = argparse.Namespace(**vars(arguments) | {"engine": engine, "tables": tables, "queries": queries})
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps(request))
        env = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
        subprocess.run([sys.executable, "-m", "bench.sql.one_engine", exchange], cwd=HOME.parent, env=env, check=True)
        return pickle.loads(exchange.read_bytes())


def verdict(by_engine, engine):
    """PySpark, where it ran, settles a disagreement with DuckDB."""
    ours = by_engine.get(engine, {"answer": None})
    judge = next((name for name in ("pyspark", "duckdb") if "answer" in by_engine.get(name, ())), None)
    if "error" in ours:
        return f"FAILED: {ours['error'][:200]}"
    if not judge or ours["answer"] is None:
        return "unchecked"
    found = compare(ours["answer"], by_engine[judge]["answer"])
    return {"same": "same", "ties": "same rows"}.get(found, f"FAILED: differs from {judge}")


def main():
    arguments = parse_arguments()
    suite, engines = arguments.suite, arguments.engines
    tables = suites.tables(suite, arguments.scale, int(arguments.held_out))
    queries = suites.queries(suite, arguments.held_out)
    queries = {
        name: own for name, own in queries.items() if name.lstrip("q") in arguments.queries or not arguments.queries
    }
    outcomes = {engine: run(engine, arguments, tables, queries) for engine in engines}

    def show(label, cells, rest=""):
        print(f"{label:11}", *[f"{cell:>11}" for cell in cells], rest)

    show("ms", [*engines, "vs peer"], "answer")
    totals, speedups, verdicts = dict.fromkeys(engines, 0.0), [], []
    for name in queries:
        by_engine = {engine: results[name] for engine, (results, _) in outcomes.items()}
        best = {engine: min(own["seconds"]) for engine, own in by_engine.items() if "seconds" in own}
        for engine, seconds in best.items():
            totals[engine] += seconds
        peer = min((best[own] for own in PEERS if own in best), default=None)
        speedup = peer and OURS in best and peer / best[OURS]
        speedups += [speedup] if speedup else []
        checked = [OURS, *[own for own in best if own == "dataframes"]]
        verdicts.append(min(verdict(by_engine, own) for own in checked))  # a failure sorts first
        times = [f"{1000 * best[engine]:.1f}" if engine in best else "-" for engine in engines]
        show(name, [*times, f"{speedup:.2f}x" if speedup else ""], verdicts[-1])
    if speedups and not (arguments.queries or arguments.held_out):
        chart.record(
            suite + f" x{arguments.scale:g}" * (arguments.scale != 1) + ", cached" * arguments.cached, speedups
        )
    mean = f"{geometric_mean(speedups):.2f}x" if speedups else ""
    show("total, s", [*[f"{totals[engine]:.2f}" for engine in engines], mean], "(geometric mean)" * bool(mean))
    show("peak, MB", [f"{peak / 1e6:.0f}" if engine != "pyspark" else "" for engine, (_, peak) in outcomes.items()])
    return any(own.startswith("FAILED") for own in verdicts)


if __name__ == "__main__":
    sys.exit(main())
