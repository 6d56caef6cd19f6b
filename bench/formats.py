"""Times reading and writing each format on each engine: `python -m bench.formats [CASE...] [--engines ...]`.

The rows are a fifth of TPC-H's lineitem at scale 1. A read takes the greatest value of every column, and a write
saves all rows from Parquet. With "inferred", DuckDB and Polars look at some rows, as they do by default; with
"inferred-from-all" they look at all, as both Sparks always do.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time

from bench.catalog import HOME
from bench.sql import suites

FOLDER = HOME / "data" / "formats"
ENGINES = ("spark-core", "pyspark", "duckdb", "polars")
READS = [f"{name}{how}" for name in ("csv", "json") for how in ("", "-inferred", "-inferred-from-all")]
READS += ["csv-small-files", "parquet", "orc", "text", "xml", "avro"]
CASES = [f"read:{name}" for name in READS] + [
    f"write:{name}" for name in ("csv", "json", "parquet", "orc", "xml", "avro")
]
SMALL_FILES, ENOUGH_SECONDS = 10_000, 5
OPTIONS = {"csv": {"header": True}, "xml": {"rowTag": "row"}}


def start_spark(engine):
    if engine == "spark-core":
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    spark = builder.config("spark.driver.memory", "8g").getOrCreate()
    spark.read.parquet(str(FOLDER / "parquet")).limit(1000).groupBy("l_linestatus").count().collect()
    return spark


def make_inputs():
    import duckdb

    rows = f"SELECT * FROM '{suites.tables('tpch', 1)['lineitem']}' WHERE l_orderkey <= 1200000"
    for name in ("parquet", "csv", "json", "csv-small-files"):
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
    for name in ("parquet", "csv", "json"):
        duckdb.sql(f"COPY ({rows}) TO '{FOLDER / name}/part.{name}'")
    header, *lines = (FOLDER / "csv" / "part.csv").read_bytes().splitlines(keepends=True)
    for number in range(SMALL_FILES):
        (FOLDER / "csv-small-files" / f"{number}.csv").write_bytes(
            b"".join([header, *lines[20 * number : 20 * number + 20]])
        )
    table = start_spark("spark-core").read.parquet(str(FOLDER / "parquet"))
    for name in ("orc", "xml", "avro"):
        table.write.save(str(FOLDER / name), name, "overwrite", **OPTIONS.get(name, {}))
    (FOLDER / "complete").touch()


def on_spark(engine):
    spark = start_spark(engine)
    table = spark.read.parquet(str(FOLDER / "parquet"))

    def run(action, name, inference, path):
        if action == "write":
            return table.write.save(path, name, **OPTIONS.get(name, {}))
        schema = None if inference or name == "text" else table.schema
        frame = spark.read.load(path, name, schema, inferSchema=bool(inference), **OPTIONS.get(name, {}))
        return frame.selectExpr([f"max({column})" for column in frame.columns]).collect()[0][0]

    return run


def on_duckdb(_engine):
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    types = {name: kind for name, kind, *_ in db.sql(f"DESCRIBE FROM '{FOLDER}/parquet/*.parquet'").fetchall()}

    def run(action, name, inference, path):
        if name not in ("csv", "json", "parquet"):
            raise NotImplementedError
        if action == "write":
            return db.execute(f"COPY (FROM '{FOLDER}/parquet/*.parquet') TO '{path}' (FORMAT {name})") and None
        given = (
            ", sample_size=-1" * inference.endswith("all")
            if inference or name == "parquet"
            else f", columns={types}, auto_detect=false" + ", header=true" * (name == "csv")
        )
        if path.endswith("small-files"):  # its usual buffer, made anew for each file, would take nearly all of its time
            given += ", buffer_size=65536, max_line_size=4096"
        return db.execute(f"SELECT max(COLUMNS(*)) FROM read_{name}('{path}/*'{given})").fetchone()[0]

    return run


def on_polars(_engine):
    import polars as pl

    table = pl.scan_parquet(FOLDER / "parquet")

    def run(action, name, inference, path):
        if name not in ("csv", "json", "parquet"):
            raise NotImplementedError
        own = "ndjson" if name == "json" else name
        if action == "write":
            return getattr(table, f"sink_{own}")(path)
        types = (
            table.cast({pl.selectors.decimal(): pl.Float64}) if name == "json" else table
        )  # it reads no decimal from a number
        given = {} if inference or name == "parquet" else {"schema": types.collect_schema()}
        given |= {"infer_schema_length": None} if inference.endswith("all") else {}
        return getattr(pl, f"scan_{own}")(f"{path}/*", **given).max().collect(engine="streaming").row(0)[0]

    return run


def measure(engine, cases):
    run, output = {"duckdb": on_duckdb, "polars": on_polars}.get(engine, on_spark)(engine), FOLDER / "output"
    results = {}
    for case in cases:
        action, _, folder = case.partition(":")
        name, seconds = folder.partition("-")[0], []
        folder, *inference = folder.partition("-inferred")
        if (engine, name) == ("pyspark", "avro"):  # its package has no Avro
            continue
        for _ in range(1 if engine == "pyspark" else 3):
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
            path = output / "rows" if action == "write" else FOLDER / folder.replace("text", "csv")
            started = time.perf_counter()
            try:
                answer = run(action, name, "".join(inference), str(path))
            except NotImplementedError:
                break
            seconds.append(time.perf_counter() - started)
            results[case] = min(seconds), None if "json-inferred" in case else answer  # Spark sorts inferred columns
            if sum(seconds) > ENOUGH_SECONDS:
                break
    shutil.rmtree(output, ignore_errors=True)
    return results


def in_process(*arguments):
    env = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    command = [sys.executable, "-m", "bench.formats", *arguments]
    return subprocess.run(command, cwd=HOME.parent, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.formats", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"all by default: {', '.join(CASES)}")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    cases = arguments.cases or CASES
    if arguments.inside:
        return make_inputs() if arguments.inside == "inputs" else print(json.dumps(measure(arguments.inside, cases)))
    if not (FOLDER / "complete").exists():
        in_process("--inside", "inputs")
    results = {
        engine: json.loads(in_process("--inside", engine, *cases).splitlines()[-1]) for engine in arguments.engines
    }
    print(f"{'seconds':28}", *[f"{engine:>10}" for engine in results])
    differing = [case for case in cases if len({own[case][1] for own in results.values() if case in own}) > 1]
    for case in cases:
        cells = [f"{own[case][0]:10.3f}" if case in own else " " * 10 for own in results.values()]
        print(f"{case:28}", *cells, "DIFFERENT ANSWERS" * (case in differing))
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
