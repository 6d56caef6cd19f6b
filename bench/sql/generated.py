"""Suites whose tables DuckDB generates. A file in `texts/` has a section for each table, query and held-out query."""

import re
from pathlib import Path

TEXTS = Path(__file__).with_name("texts")
# `range` is the number of the row. Each column draws with a number of its own.
MACROS = """
CREATE MACRO scaled(count) AS (count * {scale})::BIGINT;
CREATE MACRO to_int(x) AS x::INT;
CREATE MACRO to_long(x) AS x::BIGINT;
CREATE MACRO mixed(x, n) AS (hash(hash(x::BIGINT * 64 + n), {seed}) >> 1)::BIGINT;
CREATE MACRO syllable(x) AS 'bdfgklmnprstvz'[1 + x % 14] || 'aeiou'[1 + x // 14 % 5];
CREATE MACRO word(x) AS syllable(x) || syllable(x // 70) || if(x // 4900 % 2, syllable(x // 9800), '');
CREATE MACRO words(x, count, gap) AS array_to_string([word(mixed(x, n)) FOR n IN range(count)], gap);
CREATE MACRO page(x) AS 'https://www.' || word(mixed(x % 5000, 9)) || '.example/' || words(x, 4, '/') || '?id=' || x;
"""
SHORTHANDS = {
    r"shuffled\((\d+), (scaled\(\w+\))\)": r"((range * (6700417 + 10 * (mixed(0, \1) % 1000)) + \1) % \2)",
    r"skewed\((\d+), (scaled\(\w+\)|\d+)\)": r"floor(pow(draw(\1) / 2 ** 63, 3) * \2)::BIGINT",
    r"draw\((\d+)\)": r"mixed(range, \1)",
}


def sections(suite, kind):
    parts = re.split(
        r"^-- (table|query|held out) (\w+)$", (TEXTS / f"{suite}.sql").read_text("utf-8"), flags=re.MULTILINE
    )
    return {
        name: text.strip() for own, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True) if own == kind
    }


def generate(suite, scale, seed, folder):
    import duckdb

    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false;" + MACROS.format(scale=scale, seed=seed))
    folder.mkdir(parents=True, exist_ok=True)
    for name, query in sections(suite, "table").items():
        for short, long in SHORTHANDS.items():
            query = re.sub(short, long, query)  # noqa: PLW2901
        db.sql(query).select("COLUMNS(lambda name: name <> 'range')").write_parquet(str(folder / f"{name}.parquet"))
