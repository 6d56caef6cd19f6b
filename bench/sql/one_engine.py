"""Runs a suite on one engine in this process. The file that it is given has the request, and gets the results."""

import gc
import pickle
import resource
import sys
import time
from pathlib import Path


def start_spark(engine, tables):
    if engine == "spark-core":
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    spark = (builder.config("spark.driver.memory", "8g") if engine == "pyspark" else builder).getOrCreate()
    for name, path in tables.items():
        spark.read.parquet(path).createOrReplaceTempView(name)
    spark.sql("select count(*) from range(100) group by id % 2").collect()  # a JVM's first query is start-up
    return lambda text: spark.sql(text).collect()


def start_duckdb(_engine, tables):
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false; SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    for name, path in tables.items():
        db.read_parquet(path).create_view(name)
    # One query names a table `at`, which DuckDB reserves.
    return lambda text: db.execute(text.replace("`", '"').replace(") at,", ') "at",')).fetchall()


def start_polars(_engine, tables):
    import polars as pl

    context = pl.SQLContext({name: pl.scan_parquet(path) for name, path in tables.items()})
    return lambda text: context.execute(text.replace("`", '"')).collect(engine="streaming").rows()


ENGINES = {"spark-core": start_spark, "pyspark": start_spark, "duckdb": start_duckdb, "polars": start_polars}


def measure(run, statements, runs):
    seconds = []
    for _ in range(runs):
        gc.collect()
        started = time.perf_counter()
        answers = [run(text) for text in statements]
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "answer": [[tuple(row) for row in rows] for rows in answers]}


def main(path):
    engine, tables, queries, runs = pickle.loads(path.read_bytes())
    run, results = ENGINES[engine](engine, tables), {}
    for name, statements in queries.items():
        try:
            results[name] = measure(run, statements, runs)
        except Exception as error:
            results[name] = {"error": f"{type(error).__name__}: {error}"}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    path.write_bytes(pickle.dumps((results, peak)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
