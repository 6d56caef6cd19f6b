"""The hundred most frequent words of a text with capitals and punctuation, found by a regular expression."""

import re

ROWS = {"small": 200_000, "large": 20_000_000}


def generate(make, rows):
    words = make.words(rows)
    words = make.mix(words, 0.1, words.str.to_titlecase())
    words = make.mix(words, 0.12, words + make.pick(rows, [",", ",", ".", ".", "!", "?", ";", "”"]))
    make.write("text.txt", line=make.lines(words, 4, 20))


def with_spark(sc, data):
    words = sc.textFile(f"{data}/text.txt").flatMap(lambda line: re.findall(r"\w+", line.lower()))
    counts = words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    return counts.takeOrdered(100, key=lambda pair: (-pair[1], pair[0]))


def with_polars(pl, data):
    words = pl.scan_lines(f"{data}/text.txt").select(word=pl.col("line").str.to_lowercase().str.extract_all(r"\w+"))
    counts = words.explode("word").group_by("word").len()
    return counts.top_k(100, by=["len", "word"], reverse=[False, True]).collect().rows()


def with_duckdb(db, data):
    return db.execute(rf"""
        SELECT word, count(*) AS n
        FROM (SELECT unnest(regexp_extract_all(lower(line), '[\pL\pN_]+')) AS word FROM read_lines('{data}/text.txt'))
        GROUP BY word ORDER BY n DESC, word LIMIT 100
    """).fetchall()
