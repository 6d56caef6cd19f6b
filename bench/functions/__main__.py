"""Times the built-in functions on cached rows, and prints the worst ratios first."""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench.catalog import HOME
from bench.functions.one_engine import ENGINES, SLOW_SHARE, write_table

OURS, PEERS = "spark-core", ("duckdb", "polars")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m bench.functions", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help="all by default")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--engines", nargs="*", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--saved", type=Path, help="a file that keeps times, for the engines that are not run again")
    parser.add_argument("--cpu", action="store_true", help="show CPU time, which a busy machine disturbs less")
    return parser.parse_args()


def read_calls():
    calls = {engine: {} for engine in ENGINES}
    for line in Path(__file__).with_name("calls.txt").read_text().splitlines():
        names, _, rest = line.partition(": ")
        spark, duckdb, polars, *_ = *[text.strip() for text in rest.lstrip("~").split("|")], "", ""
        texts = {OURS: spark, "pyspark": spark, "duckdb": spark if duckdb == "=" else duckdb, "polars": polars}
        for name in () if line.startswith("--") else names.split():
            for engine in filter(texts.get, texts):
                calls[engine][name] = texts[engine].replace("{}", name), rest.startswith("~")
    return calls


def run(arguments, calls):
    with tempfile.TemporaryDirectory() as folder:
        exchange, paths = Path(folder, "exchange"), [f"{folder}/all.parquet", f"{folder}/few.parquet"]
        for path, rows in zip(paths, (arguments.rows, arguments.rows // SLOW_SHARE), strict=True):
            write_table(path, rows)
        for engine in arguments.engines:
            wanted = {name: call for name, call in calls[engine].items() if name in (arguments.names or [name])}
            exchange.write_bytes(pickle.dumps((engine, paths, wanted, arguments.runs)))
            command = [sys.executable, "-m", "bench.functions.one_engine", exchange]
            subprocess.run(command, cwd=HOME.parent, env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}, check=True)
            yield engine, pickle.loads(exchange.read_bytes())


def report(times, names, clock):
    rows = []
    for name in names:
        own = {engine: found[name][clock] for engine, found in times.items() if found.get(name)}
        others = own.get("pyspark"), min((own[peer] for peer in PEERS if peer in own), default=None)
        rows.append((name, own, [other and OURS in own and own[OURS] / other for other in others]))
    print(f"{'ms':26}", *[f"{label:>11}" for label in (*ENGINES, "/ PySpark", "/ peer")])
    for name, own, ratios in sorted(rows, key=lambda row: -max(ratio or 0 for ratio in row[2])):
        cells = [f"{1000 * own[engine]:.1f}" if engine in own else "" for engine in ENGINES]
        print(f"{name:26}", *[f"{cell:>11}" for cell in (*cells, *[f"{r:.2f}x" if r else "" for r in ratios])])
    for position, label in enumerate(("PySpark", "the faster of DuckDB and Polars")):
        if found := [ratios[position] for _, _, ratios in rows if ratios[position]]:
            print(f"Of the time of {label}: {geometric_mean(found):.2f}x in the geometric mean of {len(found)} calls")


def main():
    arguments, calls = parse_arguments(), read_calls()

    def saved():
        return json.loads(arguments.saved.read_text()) if arguments.saved and arguments.saved.exists() else {}

    times = saved()
    for engine, results in run(arguments, calls) if arguments.engines else ():
        times |= saved()
        times[engine] = times.get(engine, {}) | results
        if arguments.saved:
            arguments.saved.write_text(json.dumps(times))
    report(times, arguments.names or calls[OURS], arguments.cpu)
    return None in times.get(OURS, {}).values()


if __name__ == "__main__":
    sys.exit(main())
