"""Sorts a CSV file by a numeric key and saves it."""

ROWS = {"small": 100_000, "large": 5_000_000}
ORDERED = True


def generate(make, rows):
    # No two keys are equal, so a sort need not be stable to give the one answer.
    keys = make.shuffled(rows) * 1000 + make.ints(rows, 0, 1000)
    make.write("pairs.csv", key=keys, value=make.ints(rows, 0, 1_000_000))


def with_spark(sc, data):
    pairs = sc.textFile(f"{data}/pairs.csv").map(lambda line: line.split(",")).map(lambda f: (int(f[0]), int(f[1])))
    pairs.sortByKey().map(lambda pair: f"{pair[0]},{pair[1]}").saveAsTextFile(f"{data}/output")


def with_polars(pl, data):
    pairs = pl.scan_csv(f"{data}/pairs.csv", has_header=False, schema={"key": pl.Int64, "value": pl.Int64})
    pairs.sort("key").sink_csv(f"{data}/output", include_header=False)


def with_duckdb(db, data):
    db.execute(f"""
        COPY (
            FROM read_csv('{data}/pairs.csv', header=false, auto_detect=false,
                          columns={{key: 'BIGINT', value: 'BIGINT'}})
            ORDER BY key
        ) TO '{data}/output' (FORMAT csv, HEADER false)
    """)
