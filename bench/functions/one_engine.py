"""Times calls on one engine in this process. The file that it is given has the request, and gets the results."""

import pickle
import sys
import time
from pathlib import Path

import psutil

SLOW_SHARE = 20
COLUMNS = """
    (hash(id) % 1000000)::INT i, (hash(id, 1) % 1000)::INT k, CASE WHEN hash(id, 2) % 10 > 0 THEN k END n,
    hash(id, 3) % 1000000000 / 1e6 x, hash(id, 4) % 999983 / 1e6 u, i::TEXT digits,
    translate(left(md5(digits), 3 + k % 6), '0123456789', 'ghijklmnop') word,
    translate(left(md5(id::TEXT), 15 + k % 17), '0123456789', 'ghIj  mn o')
        || CASE WHEN k < 50 THEN 'é' ELSE '' END line,
    DATE '2015-01-01' + i % 3650 d, to_timestamp(1500000000 + 200 * i) ts, strftime(ts, '%Y-%m-%d %H:%M:%S') stamp,
    [(hash(id, j) % 20)::INT FOR j IN range(1 + k % 8)] a, [(hash(j, id) % 20)::INT FOR j IN range(4)] b,
    [(hash(id, j) % 999 / 7)::FLOAT FOR j IN range(8)] f, string_split(line, ' ') words,
    map(['k' || j FOR j IN range(len(a))], a) m,
    to_json({id: i, user: {name: word, score: round(x, 2)}, tags: [word, digits]})::TEXT "json",
    'https://' || word || '.example.com/a/' || digits || '?p=1&q=' || word url,
    '<r><i>' || digits || '</i><w>' || word || '</w></r>' "xml"
"""


def write_table(path, rows):
    import duckdb

    duckdb.sql(f"COPY (SELECT {COLUMNS} FROM range({rows}) t(id)) TO '{path}' (ROW_GROUP_SIZE 100000)")


def start_spark(engine, paths):
    if engine == "spark-core":
        import spark_core

        spark_core.install_as_pyspark()
    from pyspark.sql import SparkSession, functions

    settings = {"ui.enabled": "false", "ui.showConsoleProgress": "false", "driver.memory": "6g"}
    settings |= {"sql.session.timeZone": "UTC", "sql.shuffle.partitions": "4"}
    spark = SparkSession.builder.config(map={f"spark.{key}": value for key, value in settings.items()}).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    tables = [spark.read.parquet(path).cache() for path in paths]
    for table in tables:
        table.count()

    def run(call, is_slow):
        column = functions.product("u") if call == "product(u)" else functions.expr(call)  # SQL does not have it
        tables[is_slow].select(column).write.format("noop").mode("overwrite").save()

    return run


def start_duckdb(_engine, paths):
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    for number, path in enumerate(paths):
        db.execute(f"CREATE TABLE t{number} AS SELECT * REPLACE (ts::TIMESTAMP AS ts) FROM read_parquet(?)", [path])
    return lambda call, is_slow: db.execute(f"EXPLAIN ANALYZE SELECT {call} FROM t{int(is_slow)}")


def start_polars(_engine, paths):
    import polars as pl

    tables = [pl.read_parquet(path).lazy() for path in paths]
    return lambda call, is_slow: tables[is_slow].select(eval(call, {"pl": pl, "c": pl.col})).collect()


ENGINES = {"spark-core": start_spark, "pyspark": start_spark, "duckdb": start_duckdb, "polars": start_polars}


def clocks(children):
    return time.perf_counter(), time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def measure(run, call, is_slow, runs):
    """The least seconds on the wall and on the CPUs."""
    spans, children = [], psutil.Process().children(recursive=True)
    for _ in range(runs):
        before = clocks(children)
        run(call, is_slow)
        spans.append([(end - start) * SLOW_SHARE**is_slow for start, end in zip(before, clocks(children), strict=True)])
    return [min(own) for own in zip(*spans, strict=True)]


def main(path):
    engine, paths, calls, runs = pickle.loads(path.read_bytes())
    run, results = ENGINES[engine](engine, paths), {}
    for name, (call, is_slow) in calls.items():
        try:
            results[name] = measure(run, call, is_slow, runs)
        except Exception as error:
            print(f"{engine} failed on {call}: {str(error)[:150]}", file=sys.stderr)
            results[name] = None
    path.write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
