"""Sums four rows for each of very many keys, and reports the hundred largest sums."""

from operator import add

ROWS = {"small": 200_000, "large": 20_000_000}


def generate(make, rows):
    make.write("pairs.csv", key=make.shuffled(rows) % (rows // 4), value=make.ints(rows, 0, 10_000))


def parse(line):
    key, value = line.split(",")
    return int(key), int(value)


def with_spark(sc, data):
    totals = sc.textFile(f"{data}/pairs.csv").map(parse).reduceByKey(add)
    return totals.top(100, key=lambda pair: (pair[1], pair[0]))


def with_polars(pl, data):
    pairs = pl.scan_csv(f"{data}/pairs.csv", has_header=False, schema={"key": pl.Int64, "value": pl.Int64})
    return pairs.group_by("key").agg(pl.col("value").sum()).top_k(100, by=["value", "key"]).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT key, sum(value) AS total
        FROM read_csv('{data}/pairs.csv', header=false, auto_detect=false,
                      columns={{key: 'BIGINT', value: 'BIGINT'}})
        GROUP BY key ORDER BY total DESC, key DESC LIMIT 100
    """).fetchall()
