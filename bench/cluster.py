"""Jobs on a running cluster, beside local mode and Ray Data on the same nodes. `make bench-cluster` starts one.

python -m bench.cluster [sort group join] [--rows N]      Parquet in, Parquet or a total out
python -m bench.cluster tpch [--scale S]                  the 22 queries
python -m bench.cluster rdd [JOB...] [--size large]       the programs of `jobs/`
"""

import argparse
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench import catalog
from bench.one_engine import digest, remove
from bench.sql import answers, suites

MASTERS = {"cluster": "ray", "local": "local[*]"}
OPERATIONS = ("sort", "group", "join")
FILES = 6


def tables(rows):
    """Facts with a key, a number and 20 bytes of text; and a table with one row for each key, of ten facts."""
    folder = catalog.HOME / "data" / "cluster" / str(rows)
    if not (folder / "_complete").exists():
        import numpy as np
        import pyarrow as pa
        import pyarrow.parquet as pq

        random = np.random.default_rng(0)
        for name in ("facts", "keys"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        for part, keys in enumerate(np.array_split(random.permutation(rows // 10), FILES)):
            size = rows // FILES
            text = pa.array(np.frombuffer(random.bytes(10 * size).hex().encode(), "S20"))
            facts = {"key": random.integers(rows // 10, size=size), "value": random.integers(1 << 40, size=size)}
            pq.write_table(pa.table({**facts, "text": text.cast(pa.string())}), folder / "facts" / f"{part}.parquet")
            pq.write_table(pa.table({"key": keys, "weight": keys % 7}), folder / "keys" / f"{part}.parquet")
        (folder / "_complete").touch()
    return folder


def with_spark(spark, name, folder):
    facts, keys = (spark.read.parquet(str(folder / own)) for own in ("facts", "keys"))
    result = {
        "sort": lambda: facts.sort("value"),
        "group": lambda: facts.groupBy("key").sum("value"),
        "join": lambda: facts.join(keys, "key"),
    }[name]()
    result.write.parquet(str(folder / "output"))
    return folder / "output"


def with_ray_data(name, folder):
    import ray

    def read(table, **options):
        return ray.data.read_parquet(str(folder / table), **options)

    result = {
        "sort": lambda: read("facts").sort("value"),
        "group": lambda: read("facts", columns=["key", "value"]).groupby("key", num_partitions=FILES).sum("value"),
        "join": lambda: read("facts").join(read("keys"), "inner", num_partitions=FILES, on=("key",)),
    }[name]()
    result.write_parquet(str(folder / "output"))
    return folder / "output"


def programs(engine, options):
    """By name: a function to time, the folder that it may write, and a function from its result to the answer."""
    if engine == "ray-data":
        import ray

        ray.init("auto", log_to_driver=False, logging_level="ERROR")
        ray.data.DataContext.get_current().enable_progress_bars = False
        run = with_ray_data
    else:
        from spark_core.sql import SparkSession

        spark = SparkSession.builder.master(MASTERS[engine]).getOrCreate()
        run = partial(with_spark, spark)
    if options.names[0] == "tpch":
        for name, path in suites.tables("tpch", options.scale).items():
            spark.read.parquet(path).createOrReplaceTempView(name)
        for name, (text,) in suites.queries("tpch").items():
            yield name, lambda text=text: spark.sql(text).collect(), None, answers.rows_of
    elif options.names[0] == "rdd":
        for name in options.names[1:] or catalog.job_names():
            job, data = catalog.load(name), catalog.data_folder(name, options.size)

            def answer(rows, job=job, data=data):
                return digest(data / "output", job.get("ORDERED")) if rows is None else sorted(rows, key=repr)

            yield name, partial(job["with_spark"], spark.sparkContext, str(data)), data / "output", answer
    else:
        folder = tables(options.rows)
        for name in options.names:
            yield name, partial(run, name, folder), folder / "output", answers.rows_of


def measure(engine, options):
    results = {}
    for name, run, output, answer in programs(engine, options):
        seconds = []
        for _ in range(options.runs):
            if output:
                remove(output)
            started = time.perf_counter()
            result = run()
            seconds.append(time.perf_counter() - started)
        results[name] = min(seconds), answer(result)
        if output:
            shutil.rmtree(output, ignore_errors=True)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=OPERATIONS)
    parser.add_argument("--engines", nargs="+", default=[*MASTERS, "ray-data"])
    parser.add_argument("--rows", type=int, default=12_000_000)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--size", default="large", help="of inputs that `python -m bench` has written")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--report", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.report:
        options.report.write_bytes(pickle.dumps(measure(options.engines[0], options)))
        return 0
    engines = [own for own in options.engines if own in MASTERS or options.names[0] in OPERATIONS]
    results = {}
    with tempfile.NamedTemporaryFile() as report:
        for engine in engines:
            words = [*sys.argv[1:], "--engines", engine, "--report", report.name]
            subprocess.run([sys.executable, "-m", "bench.cluster", *words], check=True)
            results[engine] = pickle.loads(Path(report.name).read_bytes())
    print(f"{'':18}" + "".join(f"{engine:>10}" for engine in engines))
    differences = 0
    for name, (_, ours) in results[engines[0]].items():
        is_same = all(answers.compare([ours], [own[name][1]]) != "different" for own in results.values())
        differences += not is_same
        print(
            f"{name:18}" + "".join(f"{own[name][0]:10.2f}" for own in results.values()) + "  DIFFERENT" * (not is_same)
        )
    print(f"{'total':18}" + "".join(f"{sum(time for time, _ in own.values()):10.2f}" for own in results.values()))
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
