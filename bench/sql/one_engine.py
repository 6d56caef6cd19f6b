"""Runs a suite on one engine in this process. The file that it is given has the request, and gets the results."""

import gc
import pickle
import resource
import sys
import time
from functools import partial
from pathlib import Path

from bench.sql import frames, programs
from bench.sql.answers import rows_of
from bench.sql.suites import TPC


def start_spark(request):
    if request.engine != "pyspark":
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark.sql import SparkSession, Window, functions

    builder = SparkSession.builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    if request.engine == "pyspark":
        builder = builder.config("spark.driver.memory", "8g")
    spark = builder.config("spark.driver.maxResultSize", "0").getOrCreate()
    for name, path in request.tables.items():
        spark.read.parquet(path).createOrReplaceTempView(name)
        if request.cached:
            spark.sql(f"CACHE TABLE {name}")
    spark.sql("select count(*) from range(100) group by id % 2").collect()  # a JVM's first query is start-up
    if request.engine == "dataframes":
        made = frames.queries(functions, Window)[request.suite]
        return spark, lambda name, _: made[name](spark.table).toArrow()
    return spark, lambda _, text: spark.sql(text).collect() if request.suite in TPC else spark.sql(text).toArrow()


def start_duckdb(request):
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false; SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    for name, path in request.tables.items():
        db.execute(f"CREATE {'TABLE' if request.cached else 'VIEW'} {name} AS FROM '{path}'")

    def run(_, text):
        text = text.replace("`", '"').replace(") at,", ') "at",')  # DuckDB reserves `at`
        return db.execute(text).fetchall() if request.suite in TPC else db.sql(text).to_arrow_table()

    return db, run


def start_polars(request):
    import polars as pl

    read = pl.read_parquet if request.cached else pl.scan_parquet
    context = pl.SQLContext({name: read(path) for name, path in request.tables.items()})

    def run(_, text):
        frame = context.execute(text.replace("`", '"')).collect(engine="streaming")
        return frame.rows() if request.suite in TPC else frame.to_arrow()

    return pl, run


ENGINES = {
    "spark-core": start_spark,
    "dataframes": start_spark,
    "pyspark": start_spark,
    "duckdb": start_duckdb,
    "polars": start_polars,
}


def measure(steps, runs):
    seconds = []
    for _ in range(runs):
        answers = None
        gc.collect()
        started = time.perf_counter()
        answers = [step() for step in steps]
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "answer": list(map(rows_of, answers))}


def main(path):
    request, results = pickle.loads(path.read_bytes()), {}
    start = ENGINES[request.engine]
    handle, run = start(request)
    data = programs.prepare(request.tables) if request.suite == "programs" else None
    for name, statements in request.queries.items():
        steps = [partial(run, name, text) for text in statements]
        if data:
            steps = [
                partial(programs.PROGRAMS[name][[start_spark, start_duckdb, start_polars].index(start)], handle, data)
            ]
        try:
            results[name] = measure(steps, 1 if request.engine == "pyspark" else request.runs)
        except Exception as error:
            results[name] = {"error": f"{type(error).__name__}: {error}"}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    path.write_bytes(pickle.dumps((results, peak)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
