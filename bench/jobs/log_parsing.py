"""Requests and bytes by method and status, from a web server's log with some broken lines."""

import re

ROWS = {"small": 50_000, "large": 3_000_000}
LOG_LINE = r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\S+) (\S+) \S+" (\d{3}) (\d+|-)$'
LOG_PATTERN = re.compile(LOG_LINE)


def generate(make, rows):
    lines = make.format(
        '10.{}.{}.{} - - [{} +0000] "{} /{}/{}.html HTTP/1.1" {} {}',
        *(make.ints(rows, 0, 256) for _ in range(3)),
        make.times(rows, "%d/%b/%Y:%T"),
        make.pick(rows, ["GET"] * 7 + ["POST", "POST", "HEAD"]),
        make.words(rows, 30),
        make.words(rows, 10_000),
        make.pick(rows, [200] * 14 + [301, 304, 304, 403, 404, 500]),
        make.mix(make.ints(rows, 100, 90_000), 0.05, ["-"]),
    )
    make.write("access.log", line=make.mix(lines, 0.01, lines.str.slice(0, 45)))


def parse_line(line):
    match = LOG_PATTERN.match(line)
    if match is None:
        return None
    size = match.group(6)
    return {
        "host": match.group(1),
        "time": match.group(2),
        "method": match.group(3),
        "path": match.group(4),
        "status": int(match.group(5)),
        "bytes": 0 if size == "-" else int(size),
    }


def with_spark(sc, data):
    requests = sc.textFile(f"{data}/access.log").map(parse_line).filter(lambda request: request is not None)
    pairs = requests.map(lambda request: ((request["method"], request["status"]), (1, request["bytes"])))
    return [key + totals for key, totals in pairs.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1])).collect()]


# The rewrites capture only what they use.
USED_FIELDS = r'^\S+ \S+ \S+ \[[^\]]+\] "(?P<method>\S+) \S+ \S+" (?P<status>\d{3}) (?P<bytes>\d+|-)$'


def with_polars(pl, data):
    requests = pl.scan_lines(f"{data}/access.log").select(pl.col("line").str.extract_groups(USED_FIELDS)).unnest("line")
    groups = requests.drop_nulls("status").group_by("method", pl.col("status").cast(pl.Int32))
    return groups.agg(pl.len(), pl.col("bytes").cast(pl.Int64, strict=False).sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        WITH requests AS MATERIALIZED (
            SELECT unnest(regexp_extract(line, '{USED_FIELDS}', ['method', 'status', 'bytes']))
            FROM read_lines('{data}/access.log'))
        SELECT method, status::INT, count(*), sum(try_cast(bytes AS BIGINT))
        FROM requests WHERE status <> '' GROUP BY 1, 2
    """).fetchall()
