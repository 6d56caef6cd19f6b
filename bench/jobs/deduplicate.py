"""Keeps the newest record for each e-mail address, however it was typed; counts and sums what is left by country."""

from collections import namedtuple

ROWS = {"small": 50_000, "large": 2_000_000}

Customer = namedtuple("Customer", ["email", "version", "country", "balance"])


def generate(make, rows):
    people = rows // 3
    emails = make.pick(rows, make.format("{}{}@mail.example", make.words(people, 20_000), make.shuffled(people)))
    emails = make.mix(make.mix(emails, 0.1, emails.str.to_uppercase()), 0.05, " " + emails + " ")
    make.write(
        "customers.csv",
        header=True,
        email=emails,
        version=make.shuffled(rows),
        country=make.countries(rows),
        balance=make.amounts(rows, 1000),
    )


def parse(line):
    email, version, country, balance = line.split(",")
    return Customer(email.strip().lower(), int(version), country, float(balance))


def with_spark(sc, data):
    lines = sc.textFile(f"{data}/customers.csv")
    header = lines.first()
    customers = lines.filter(lambda line: line != header).map(parse)
    newest = customers.keyBy(lambda c: c.email).reduceByKey(lambda a, b: a if a.version > b.version else b).values()
    totals = newest.map(lambda c: (c.country, (1, c.balance))).reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return [(country, count, balance) for country, (count, balance) in totals.collect()]


def with_polars(pl, data):
    by_email = pl.scan_csv(f"{data}/customers.csv").group_by(pl.col("email").str.strip_chars().str.to_lowercase())
    newest = by_email.agg(pl.col("country", "balance").max_by("version"))
    return newest.group_by("country").agg(pl.len(), pl.col("balance").sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT country, count(*), sum(balance) FROM (
            SELECT arg_max(country, version) AS country, arg_max(balance, version) AS balance
            FROM read_csv('{data}/customers.csv', header=true, auto_detect=false,
                          columns={{email: 'VARCHAR', version: 'BIGINT', country: 'VARCHAR', balance: 'DOUBLE'}})
            GROUP BY lower(trim(email)))
        GROUP BY country
    """).fetchall()
