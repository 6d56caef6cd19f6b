"""The median latency of each device, which needs all of a key's values together; reports the slowest devices."""

ROWS = {"small": 100_000, "large": 5_000_000}


def generate(make, rows):
    make.write("latencies.csv", device=make.ints(rows, 0, rows // 50), micros=make.ints(rows, 100, 1_000_000))


def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return float(ordered[middle])
    return (ordered[middle - 1] + ordered[middle]) / 2


def with_spark(sc, data):
    pairs = sc.textFile(f"{data}/latencies.csv").map(lambda line: tuple(map(int, line.split(","))))
    return pairs.groupByKey().mapValues(median).takeOrdered(100, key=lambda pair: (-pair[1], pair[0]))


def with_polars(pl, data):
    pairs = pl.scan_csv(f"{data}/latencies.csv", has_header=False, schema={"device": pl.Int64, "micros": pl.Int64})
    medians = pairs.group_by("device").agg(pl.col("micros").median())
    return medians.top_k(100, by=["micros", "device"], reverse=[False, True]).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT device, median(micros) AS middle
        FROM read_csv('{data}/latencies.csv', header=false, auto_detect=false,
                      columns={{device: 'BIGINT', micros: 'BIGINT'}})
        GROUP BY device ORDER BY middle DESC, device LIMIT 100
    """).fetchall()
