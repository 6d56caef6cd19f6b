"""Counts senders by domain with the standard library's address parser, a stateful class that no compiler takes.

Every engine has to call it in CPython. `bare` is the same function in a plain loop, on one core.
"""

from collections import Counter
from email.utils import parseaddr
from operator import add

ROWS = {"small": 20_000, "large": 800_000}


def generate(make, rows):
    names = make.words(rows, 20_000)
    senders = make.format('"{}" <{}@{}.example>', names.str.to_titlecase(), names, make.words(rows, 200))
    make.write("senders.txt", line=senders)


def domain(sender):
    return parseaddr(sender)[1].rpartition("@")[2]


def bare(data):
    with open(f"{data}/senders.txt", encoding="utf-8") as lines:
        return Counter(map(domain, lines.read().splitlines())).items()


def with_spark(sc, data):
    return sc.textFile(f"{data}/senders.txt").map(lambda sender: (domain(sender), 1)).reduceByKey(add).collect()


def with_polars(pl, data):
    domains = pl.scan_lines(f"{data}/senders.txt").select(pl.col("line").map_elements(domain, return_dtype=pl.String))
    return domains.group_by("line").len().collect().rows()


def with_duckdb(db, data):
    import pyarrow as pa

    db.create_function("domain_of", lambda lines: pa.array(map(domain, lines.to_pylist())), [str], str, type="arrow")
    counts = db.execute(f"SELECT domain_of(line), count(*) FROM read_lines('{data}/senders.txt') GROUP BY 1").fetchall()
    db.remove_function("domain_of")
    return counts
