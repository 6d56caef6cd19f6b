"""The least, greatest and mean weekday reading of each sensor in each month, from day-first timestamps."""

from datetime import datetime

ROWS = {"small": 30_000, "large": 2_000_000}
TIME_FORMAT = "%d/%m/%Y %H:%M:%S"


def generate(make, rows):
    sensors = make.format("sensor-{}", make.ints(rows, 0, 50))
    make.write("readings.csv", taken=make.times(rows, TIME_FORMAT), sensor=sensors, value=make.amounts(rows, 900))


def parse(line):
    taken, sensor, value = line.split(",")
    return datetime.strptime(taken, TIME_FORMAT), sensor, float(value)


def with_spark(sc, data):
    readings = sc.textFile(f"{data}/readings.csv").map(parse).filter(lambda r: r[0].weekday() < 5)
    stats = readings.map(lambda r: ((r[1], r[0].year, r[0].month), r[2])).aggregateByKey(
        (float("inf"), float("-inf"), 0.0, 0),
        lambda acc, v: (min(acc[0], v), max(acc[1], v), acc[2] + v, acc[3] + 1),
        lambda a, b: (min(a[0], b[0]), max(a[1], b[1]), a[2] + b[2], a[3] + b[3]),
    )
    return stats.map(lambda x: (*x[0], x[1][0], x[1][1], x[1][2] / x[1][3])).collect()


def with_polars(pl, data):
    taken, value = pl.col("taken"), pl.col("value")
    readings = pl.scan_csv(f"{data}/readings.csv", has_header=False, new_columns=["taken", "sensor", "value"])
    weekdays = readings.with_columns(taken.str.to_datetime(TIME_FORMAT, cache=False)).filter(taken.dt.weekday() <= 5)
    groups = weekdays.group_by("sensor", year=taken.dt.year(), month=taken.dt.month())
    return groups.agg(low=value.min(), high=value.max(), mean=value.mean()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT sensor, year(taken), month(taken), min(value), max(value), avg(value)
        FROM read_csv('{data}/readings.csv', header=false, auto_detect=false, timestampformat='{TIME_FORMAT}',
                      columns={{taken: 'TIMESTAMP', sensor: 'VARCHAR', value: 'DOUBLE'}})
        WHERE isodow(taken) <= 5 GROUP BY ALL
    """).fetchall()
