"""Times users' functions on cached rows, beside PySpark: `python -m bench.udfs [--rows N] [--engines ...]`."""

import argparse
import json
import os
import subprocess
import sys
import time
import zlib

from bench.catalog import HOME

OURS, THEIRS = ENGINES = ("spark-core", "pyspark")
GROUPS, RUNS = 1000, 3
COMPILED = ("arithmetic", "text")
INTERPRETED = ("udf", "pandas_udf", "applyInPandas")


def best_time(action):
    spans = []
    for _ in range(RUNS):
        start = time.perf_counter()
        action()
        spans.append(time.perf_counter() - start)
    return min(spans)


def checksum(word):
    return zlib.adler32(word.encode())


def scaled(values):
    return values * 2.5 + 1


def centred(group):
    return group.assign(x=group.x - group.x.mean())


def queries(table):
    from pyspark.sql import functions as f

    return {
        "arithmetic": table.select(f.udf(lambda x, k: x * 2.5 + k if k > 10 else x, "double")("x", "k")),
        "arithmetic built-in": table.selectExpr("CASE WHEN k > 10 THEN x * 2.5d + k ELSE x END"),
        "text": table.select(f.udf(lambda word: word.upper() + "!", "string")("word")),
        "text built-in": table.selectExpr("concat(upper(word), '!')"),
        "udf": table.select(f.udf(checksum, "long")("word")),
        "pandas_udf": table.select(f.pandas_udf(scaled, "double")("x")),
        "applyInPandas": table.select("k", "x").groupBy("k").applyInPandas(centred, "k long, x double"),
    }


def bare_times(table):
    """Of the functions alone, on data that is ready, as if all cores shared the work at no cost."""
    frame = table.toPandas()
    words, groups = frame.word.tolist(), [group for _, group in frame[["k", "x"]].groupby("k")]
    actions = {
        "udf": lambda: list(map(checksum, words)),
        "pandas_udf": lambda: scaled(frame.x),
        "applyInPandas": lambda: list(map(centred, groups)),
    }
    return {f"{name} bare": best_time(action) / os.cpu_count() for name, action in actions.items()}


def time_engine(engine, rows):
    if engine == OURS:
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark.sql import SparkSession

    settings = {"ui.enabled": "false", "ui.showConsoleProgress": "false", "driver.memory": "4g"}
    settings |= {"sql.shuffle.partitions": str(os.cpu_count())}
    spark = SparkSession.builder.config(map={f"spark.{key}": value for key, value in settings.items()}).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    columns = f"pmod(hash(id), {GROUPS}L) k", "hash(id, 1) / 1e6 x", "concat('word', hash(id, 2)) word"
    table = spark.range(rows).selectExpr(*columns).cache()
    table.count()
    times = {name: best_time(own.write.format("noop").mode("overwrite").save) for name, own in queries(table).items()}
    return times | (bare_times(table) if engine == OURS else {})


def report(times):
    ours, theirs = times.get(OURS, {}), times.get(THEIRS, {})
    print(f"{'ms':14}", *[f"{label:>10}" for label in (*ENGINES, "built-in", "bare")])
    for name in (*COMPILED, *INTERPRETED):
        built_in, bare = ours.get(f"{name} built-in"), ours.get(f"{name} bare")
        cells = [
            f"{1000 * own:10.1f}" if own else " " * 10 for own in (ours.get(name), theirs.get(name), built_in, bare)
        ]
        if built_in:
            cells.append(f"{ours[name] / built_in:.2f}x the built-in")
        elif bare and theirs:
            cells.append(f"{(ours[name] - bare) / (theirs[name] - bare):.2f}x PySpark's time above the bare function")
        print(f"{name:14}", *cells)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.udfs", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--engines", nargs="*", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--inside", choices=ENGINES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        print(json.dumps(time_engine(arguments.inside, arguments.rows)))
        return
    times = {}
    for engine in arguments.engines:
        command = [sys.executable, "-m", "bench.udfs", "--inside", engine, "--rows", str(arguments.rows)]
        environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        output = subprocess.check_output(command, cwd=HOME.parent, env=environment, text=True)
        times[engine] = json.loads(output.splitlines()[-1])
    report(times)


if __name__ == "__main__":
    main()
