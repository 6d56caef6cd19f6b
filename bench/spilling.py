"""Times an aggregate, a join and sorts of more rows than fit in memory: `python -m bench.spilling [MEGABYTES]`.

Both engines read one Parquet file of about four times the limit, spill to the same disk, and write their result there.
"""

import sys
import tempfile
import time

import duckdb

from spark_core.sql import SparkSession

ROW_BYTES = 64
QUERIES = {
    "aggregate": "SELECT count(*) a, sum(n) b, max(text) c FROM (SELECT text, sum(id) n FROM t GROUP BY text)",
    "join": "SELECT count(*) a, max(a.text) b, min(b.text) c FROM t a JOIN t b ON a.id = b.other",
    "sort": "SELECT * FROM t ORDER BY text",
    "window": "SELECT max(text) FROM (SELECT text, row_number() OVER (ORDER BY text) n FROM t) WHERE n % 1000 = 7",
}


def main(megabytes):
    rows, differs = (4 * megabytes << 20) // ROW_BYTES, False
    with tempfile.TemporaryDirectory() as folder:
        db = duckdb.connect(config={"memory_limit": f"{megabytes}MiB", "temp_directory": f"{folder}/duckdb"})
        db.execute("SET enable_progress_bar = false")
        made = f"SELECT range id, (hash(range) % {rows})::BIGINT other, md5(range::TEXT) AS text FROM range({rows})"
        db.execute(f"COPY ({made}) TO '{folder}/t.parquet'; CREATE VIEW t AS FROM '{folder}/t.parquet'")
        settings = {"spark.driver.memory": f"{megabytes}m", "spark.local.dir": folder}
        spark = SparkSession.builder.config(map=settings).getOrCreate()
        spark.read.parquet(f"{folder}/t.parquet").createTempView("t")
        print(f"{'seconds':10} {'spark-core':>10} {'DuckDB':>10}")
        for name, query in QUERIES.items():
            started = time.perf_counter()
            spark.sql(query).write.parquet(f"{folder}/ours", "overwrite")
            between = time.perf_counter()
            db.execute(f"COPY ({query}) TO '{folder}/theirs.parquet'")
            ended = time.perf_counter()
            ours, theirs = (
                db.sql(f"FROM '{folder}/{own}.parquet' LIMIT 1000").fetchall() for own in ("ours/*", "theirs")
            )
            print(f"{name:10} {between - started:10.2f} {ended - between:10.2f}", "DIFFERENT" * (ours != theirs))
            differs |= ours != theirs
        spark.stop()
    return differs


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 512))
