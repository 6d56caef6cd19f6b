"""Purchases by country, from nested JSON events. Some events have no amount, and some text is escaped."""

import json

ROWS = {"small": 50_000, "large": 3_000_000}


def generate(make, rows):
    amounts = make.mix(make.format(', "amount": {}', make.amounts(rows, 300)), 0.1, [""])
    events = make.format(
        '{"id": {}, "time": "{}", "type": "{}", "user": {"name": "{}", "country": "{}"}, "tags": ["{}", "{}"]{}}',
        make.shuffled(rows),
        make.times(rows, "%FT%TZ"),
        make.pick(rows, ["view", "click", "purchase"]),
        make.words(rows, 50_000),
        make.mix(make.countries(rows), 0.02, [r"Espa\u00f1a"]),
        make.words(rows, 100),
        make.words(rows, 100),
        amounts,
    )
    make.write("events.jsonl", line=events)


def with_spark(sc, data):
    purchases = sc.textFile(f"{data}/events.jsonl").map(json.loads).filter(lambda event: event["type"] == "purchase")
    pairs = purchases.map(lambda event: (event["user"]["country"], (1, event.get("amount", 0.0))))
    totals = pairs.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return [(country, count, amount) for country, (count, amount) in totals.collect()]


def with_polars(pl, data):
    schema = {"type": pl.String, "user": pl.Struct({"country": pl.String}), "amount": pl.Float64}
    purchases = pl.scan_ndjson(f"{data}/events.jsonl", schema=schema).filter(pl.col("type") == "purchase")
    return purchases.unnest("user").group_by("country").agg(pl.len(), pl.col("amount").sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT "user".country, count(*), sum(amount)
        FROM read_ndjson('{data}/events.jsonl',
                         columns={{type: 'VARCHAR', "user": 'STRUCT(country VARCHAR)', amount: 'DOUBLE'}})
        WHERE type = 'purchase' GROUP BY 1
    """).fetchall()
