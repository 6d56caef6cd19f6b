"""Runs one job on one engine in this process: `python -m bench.one_engine JOB SIZE ENGINE RUNS REPORT`."""

import gc
import hashlib
import json
import resource
import shutil
import sys
import time
from functools import partial
from pathlib import Path

from bench import catalog


def start(engine, job):
    """The job's program for this engine, with its session started, and a function that ends the session."""
    if engine == "bare":
        return job["bare"], lambda: None
    if engine == "polars":
        import polars as pl

        return partial(job["with_polars"], pl), lambda: None
    if engine == "duckdb":
        import duckdb

        db = duckdb.connect(config={"autoinstall_known_extensions": False})
        db.execute("SET enable_progress_bar = false")
        db.execute(
            "CREATE MACRO read_lines(path) AS TABLE FROM read_csv("
            "path, columns={line: 'VARCHAR'}, delim=chr(1), quote='', escape='', header=false, auto_detect=false)"
        )
        return partial(job["with_duckdb"], db), db.close
    if engine == "spark-core":
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark import SparkConf, SparkContext

    conf = SparkConf().set("spark.ui.enabled", "false").set("spark.ui.showConsoleProgress", "false")
    if engine == "pyspark":
        conf.set("spark.driver.memory", "4g")  # its default of 1g would make it spill
    sc = SparkContext("local[*]", "bench", conf=conf)
    sc.parallelize(range(100)).map(lambda n: (n % 2, n)).reduceByKey(max).collect()  # a JVM's first job is start-up
    return partial(job["with_spark"], sc), sc.stop


def digest(output, ordered):
    """The count and checksum of the lines written. It is streamed, so that it adds nothing to the peak of memory."""
    count, in_order, in_any_order = 0, hashlib.sha256(), 0
    for part in sorted(output.glob("part-*")) if output.is_dir() else [output]:
        with part.open("rb") as lines:
            for line in lines:
                count += 1
                if ordered:
                    in_order.update(line)
                else:
                    in_any_order += int.from_bytes(hashlib.sha256(line).digest()[:8])
    return [[count, in_order.hexdigest() if ordered else hex(in_any_order)]]


def remove(output):
    if output.is_dir():
        shutil.rmtree(output)
    output.unlink(missing_ok=True)


def main(name, size, engine, runs, report):
    job, data = catalog.load(name), catalog.data_folder(name, size)
    output = data / "output"
    program, stop = start(engine, job)
    seconds = []
    for _ in range(int(runs)):
        remove(output)
        gc.collect()
        started = time.perf_counter()
        rows = program(str(data))
        seconds.append(time.perf_counter() - started)
    stop()
    answer = digest(output, job.get("ORDERED")) if rows is None else [list(row) for row in rows]
    remove(output)
    own_peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    Path(report).write_text(json.dumps({"seconds": seconds, "peak_bytes": own_peak, "answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
