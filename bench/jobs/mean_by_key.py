"""The mean temperature of each station, from CSV lines."""

ROWS = {"small": 100_000, "large": 8_000_000}


def generate(make, rows):
    stations = make.pick(rows, make.vocabulary(1000).str.to_titlecase())
    make.write("readings.csv", station=stations, day=make.times(rows, "%F"), celsius=make.normal(rows, 12).round(1))


def with_spark(sc, data):
    fields = sc.textFile(f"{data}/readings.csv").map(lambda line: line.split(","))
    readings = fields.map(lambda f: (f[0], float(f[2])))
    totals = readings.mapValues(lambda t: (t, 1)).reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return totals.mapValues(lambda total: total[0] / total[1]).collect()


def with_polars(pl, data):
    schema = {"station": pl.String, "day": pl.String, "celsius": pl.Float64}
    readings = pl.scan_csv(f"{data}/readings.csv", has_header=False, schema=schema)
    return readings.group_by("station").agg(pl.col("celsius").mean()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT station, avg(celsius)
        FROM read_csv('{data}/readings.csv', header=false, auto_detect=false,
                      columns={{station: 'VARCHAR', day: 'VARCHAR', celsius: 'DOUBLE'}})
        GROUP BY station
    """).fetchall()
