"""Cuts each user's clicks into sessions at half an hour's silence; counts sessions, and their time, by length."""

ROWS = {"small": 100_000, "large": 4_000_000}
TIMEOUT = 30 * 60


def generate(make, rows):
    users = make.format("u{}", make.ints(rows, 0, rows // 40))
    seconds = make.ints(rows, 1_700_000_000, 1_700_086_400).sort()
    make.write("clicks.csv", visitor=users, second=seconds, page=make.words(rows, 500))


def to_sessions(times):
    times = sorted(times)
    sessions = []
    start = previous = times[0]
    clicks = 0
    for time in times:
        if time - previous > TIMEOUT:
            sessions.append((clicks, previous - start))
            start, clicks = time, 0
        clicks += 1
        previous = time
    sessions.append((clicks, previous - start))
    return sessions


def with_spark(sc, data):
    clicks = sc.textFile(f"{data}/clicks.csv").map(lambda line: line.split(",")).map(lambda f: (f[0], int(f[1])))
    sessions = clicks.groupByKey().flatMapValues(to_sessions).values()
    totals = sessions.mapValues(lambda seconds: (1, seconds)).reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return [(length, count, seconds) for length, (count, seconds) in totals.collect()]


def with_polars(pl, data):
    visitor, second = pl.col("visitor"), pl.col("second")
    schema = {"visitor": pl.Categorical, "second": pl.Int64, "page": pl.String}
    clicks = pl.scan_csv(f"{data}/clicks.csv", has_header=False, schema=schema).select(visitor.to_physical(), second)
    starts = ((visitor != visitor.shift()) | (second.diff() > TIMEOUT)).fill_null(True)
    numbered = clicks.sort("visitor", "second").with_columns(session=starts.cum_sum().set_sorted())
    sessions = numbered.group_by("session").agg(length=pl.len(), seconds=second.max() - second.min())
    return sessions.group_by("length").agg(pl.len(), pl.col("seconds").sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        WITH gaps AS (
            SELECT visitor, second, second - lag(second) OVER by_time AS gap, row_number() OVER by_time AS position,
                   count(*) OVER (PARTITION BY visitor) AS clicks, max(second) OVER (PARTITION BY visitor) AS final
            FROM read_csv('{data}/clicks.csv', header=false, auto_detect=false,
                          columns={{visitor: 'VARCHAR', second: 'BIGINT', page: 'VARCHAR'}})
            WINDOW by_time AS (PARTITION BY visitor ORDER BY second)),
        sessions AS (
            SELECT coalesce(lead(position) OVER by_time, clicks + 1) - position AS length,
                   coalesce(lead(second - gap) OVER by_time, final) - second AS seconds
            FROM gaps WHERE gap IS NULL OR gap > {TIMEOUT}
            WINDOW by_time AS (PARTITION BY visitor ORDER BY second))
        SELECT length, count(*), sum(seconds) FROM sessions GROUP BY length
    """).fetchall()
