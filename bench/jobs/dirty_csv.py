"""Sales by city from a CSV file with a header, stray blanks and capitals, junk in number fields and cut-off rows."""

ROWS = {"small": 100_000, "large": 5_000_000}


def generate(make, rows):
    cities = make.pick(rows, ["Zürich", "São Paulo", "Kraków", "London", "New York", "Москва", "Lagos", "Oslo", "Lima"])
    cities = make.mix(make.mix(cities, 0.1, cities.str.to_uppercase()), 0.1, "  " + cities + " ")
    quantities = make.mix(make.ints(rows, -1, 20), 0.02, ["", "N/A", "two"])
    prices = make.mix(make.amounts(rows, 100), 0.02, ["", "NULL", "$4.50", "?"])
    starts = make.format("{},{}", make.shuffled(rows), cities)
    lines = make.mix(make.format("{},{},{}", starts, quantities, prices), 0.005, starts)
    make.write("sales.csv", header=True, **{"id,city,quantity,price": lines})


def parse(line):
    fields = line.split(",")
    if len(fields) != 4:
        return []
    try:
        quantity = int(fields[2])
        price = float(fields[3])
    except ValueError:
        return []
    return [(fields[1].strip().lower(), quantity, price)]


def with_spark(sc, data):
    lines = sc.textFile(f"{data}/sales.csv").filter(lambda line: not line.startswith("id,"))
    sales = lines.flatMap(parse).filter(lambda sale: sale[1] > 0)
    return sales.map(lambda sale: (sale[0], sale[1] * sale[2])).foldByKey(0.0, lambda a, b: a + b).collect()


def with_polars(pl, data):
    schema = {"id": pl.Int64, "city": pl.String, "quantity": pl.Int64, "price": pl.Float64}
    sales = pl.scan_csv(f"{data}/sales.csv", schema=schema, ignore_errors=True)
    by_city = sales.filter(pl.col("quantity") > 0).group_by(pl.col("city").str.strip_chars().str.to_lowercase())
    return by_city.agg((pl.col("quantity") * pl.col("price")).sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT lower(trim(city)), sum(try_cast(quantity AS BIGINT) * try_cast(price AS DOUBLE))
        FROM read_csv('{data}/sales.csv', header=true, auto_detect=false, null_padding=true,
                      columns={{id: 'BIGINT', city: 'VARCHAR', quantity: 'VARCHAR', price: 'VARCHAR'}})
        WHERE try_cast(quantity AS BIGINT) > 0 GROUP BY 1
    """).fetchall()
