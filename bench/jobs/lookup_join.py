"""Revenue by category, with each sale's product looked up in a broadcast dict. Some products are not in it."""

ROWS = {"small": 100_000, "large": 8_000_000}


def generate(make, rows):
    products = rows // 200
    skus = make.format("SKU-{}", make.shuffled(products) + 100_000)
    make.write("products.csv", sku=skus, category=make.words(products, 60), price=make.amounts(products, 200))
    sold = make.mix(skus.gather(make.skewed(rows, products, 0.8)), 0.01, ["SKU-0", "GIFT"])
    make.write("sales.csv", sale=make.shuffled(rows), sku=sold, quantity=make.ints(rows, 1, 10))


def with_spark(sc, data):
    products = sc.textFile(f"{data}/products.csv").map(lambda line: line.split(","))
    lookup = sc.broadcast(products.map(lambda f: (f[0], (f[1], float(f[2])))).collectAsMap())

    def revenue(line):
        _, sku, quantity = line.split(",")
        category, price = lookup.value.get(sku, ("unknown", 0.0))
        return category, price * int(quantity)

    return sc.textFile(f"{data}/sales.csv").map(revenue).reduceByKey(lambda a, b: a + b).collect()


def with_polars(pl, data):
    products = pl.scan_csv(f"{data}/products.csv", has_header=False, new_columns=["sku", "category", "price"])
    sales = pl.scan_csv(f"{data}/sales.csv", has_header=False, new_columns=["sale", "sku", "quantity"])
    by_category = sales.join(products, on="sku", how="left").group_by(pl.col("category").fill_null("unknown"))
    return by_category.agg((pl.col("price") * pl.col("quantity")).sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT coalesce(category, 'unknown'), sum(coalesce(price, 0) * quantity)
        FROM read_csv('{data}/sales.csv', header=false, auto_detect=false,
                      columns={{sale: 'BIGINT', sku: 'VARCHAR', quantity: 'BIGINT'}})
        LEFT JOIN read_csv('{data}/products.csv', header=false, auto_detect=false,
                           columns={{sku: 'VARCHAR', category: 'VARCHAR', price: 'DOUBLE'}})
        USING (sku) GROUP BY 1
    """).fetchall()
