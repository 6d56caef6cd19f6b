"""Times what planning costs: `python -m bench.sql.latency`."""

import subprocess
import sys
import time

ROWS = [(number, f"k{number % 3}", number / 2) for number in range(10)]
QUERY = "SELECT k, count(*) AS n, sum(x) AS total FROM t WHERE id > 1 GROUP BY k ORDER BY k"
COLD = f"""
from spark_core.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.createDataFrame({ROWS}, ["id", "k", "x"]).createOrReplaceTempView("t")
spark.sql({QUERY!r}).show()
"""


def best(compute, runs):
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        compute()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def main():
    from spark_core.sql import SparkSession
    from spark_core.sql import functions as F

    spark = SparkSession.builder.getOrCreate()
    table = spark.createDataFrame(ROWS, ["id", "k", "x"])
    table.createOrReplaceTempView("t")

    def chained(name):
        frame = table
        for step in range(500):
            frame = frame.withColumn(name(step), F.col(name(step - 1) if step else "id") + 1)
        return frame.collect()

    def wide():
        frame = spark.createDataFrame([tuple(range(2000))] * 10, [f"c{at}" for at in range(2000)])
        return (
            frame.select([(F.col(name) + 1).alias(name) for name in frame.columns])
            .where("c7 > 0")
            .orderBy("c9")
            .collect()
        )

    grouped = lambda: table.where(table.id > 1).groupBy("k").agg(F.count("*"), F.sum("x")).orderBy("k").collect()
    cases = {
        "ten rows, from process start": (
            lambda: subprocess.run([sys.executable, "-c", COLD], check=True, capture_output=True),
            5,
        ),
        "ten rows, SQL": (lambda: spark.sql(QUERY).collect(), 200),
        "ten rows, DataFrame": (grouped, 200),
        "ten rows, join": (lambda: table.join(table.select("id", F.col("k").alias("other")), "id").collect(), 200),
        "500 withColumn, new columns": (lambda: chained(lambda step: f"c{step}"), 3),
        "500 withColumn, one column": (lambda: chained(lambda step: "id"), 3),
        "2,000 columns": (wide, 3),
    }
    for name, (compute, runs) in cases.items():
        print(f"{name:30} {1000 * best(compute, runs):8.1f} ms")


if __name__ == "__main__":
    main()
