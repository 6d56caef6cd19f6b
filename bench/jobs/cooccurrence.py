"""The hundred pairs of products most often bought together."""

from itertools import combinations
from operator import add

ROWS = {"small": 50_000, "large": 2_500_000}


def generate(make, rows):
    make.write("baskets.txt", line=make.lines(make.words(rows, 2000), 1, 10, ","))


def with_spark(sc, data):
    baskets = sc.textFile(f"{data}/baskets.txt").map(lambda line: sorted(set(line.split(","))))
    counts = baskets.flatMap(lambda items: combinations(items, 2)).map(lambda pair: (pair, 1)).reduceByKey(add)
    return [(a, b, count) for (a, b), count in counts.takeOrdered(100, key=lambda x: (-x[1], x[0]))]


def with_polars(pl, data):
    baskets = pl.scan_lines(f"{data}/baskets.txt").select(a=pl.col("line").str.split(",").list.unique())
    pairs = baskets.with_columns(b="a").explode("a").explode("b").filter(pl.col("a") < pl.col("b"))
    return pairs.group_by("a", "b").len().top_k(100, by=["len", "a", "b"], reverse=[False, True, True]).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        WITH baskets AS (SELECT list_distinct(string_split(line, ',')) AS items FROM read_lines('{data}/baskets.txt'))
        SELECT a, b, count(*) AS n
        FROM (SELECT a, unnest(items) AS b FROM (SELECT unnest(items) AS a, items FROM baskets))
        WHERE a < b GROUP BY a, b ORDER BY n DESC, a, b LIMIT 100
    """).fetchall()
