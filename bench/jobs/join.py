"""Joins orders with a tenth as many customers, and sums them by country. Some orders have no customer."""

from operator import add

ROWS = {"small": 100_000, "large": 5_000_000}


def generate(make, rows):
    customers = rows // 10
    make.write("customers.csv", customer=make.shuffled(customers), country=make.countries(customers))
    make.write("orders.csv", customer=make.ints(rows, 0, customers * 21 // 20), amount=make.amounts(rows, 500))


def with_spark(sc, data):
    orders = sc.textFile(f"{data}/orders.csv").map(lambda line: line.split(",")).map(lambda f: (int(f[0]), float(f[1])))
    customers = sc.textFile(f"{data}/customers.csv").map(lambda line: line.split(",")).map(lambda f: (int(f[0]), f[1]))
    return orders.join(customers).map(lambda row: (row[1][1], row[1][0])).reduceByKey(add).collect()


def with_polars(pl, data):
    orders = pl.scan_csv(f"{data}/orders.csv", has_header=False, schema={"customer": pl.Int64, "amount": pl.Float64})
    customers = pl.scan_csv(
        f"{data}/customers.csv", has_header=False, schema={"customer": pl.Int64, "country": pl.String}
    )
    return orders.join(customers, on="customer").group_by("country").agg(pl.col("amount").sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT country, sum(amount)
        FROM read_csv('{data}/orders.csv', header=false, auto_detect=false,
                      columns={{customer: 'BIGINT', amount: 'DOUBLE'}})
        JOIN read_csv('{data}/customers.csv', header=false, auto_detect=false,
                      columns={{customer: 'BIGINT', country: 'VARCHAR'}})
        USING (customer) GROUP BY country
    """).fetchall()
