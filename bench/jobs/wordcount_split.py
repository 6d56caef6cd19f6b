"""The hundred most frequent words of a text, split at blanks."""

from operator import add

ROWS = {"small": 200_000, "large": 20_000_000}


def generate(make, rows):
    make.write("text.txt", line=make.lines(make.words(rows), 4, 20))


def with_spark(sc, data):
    words = sc.textFile(f"{data}/text.txt").flatMap(lambda line: line.split())
    counts = words.map(lambda word: (word, 1)).reduceByKey(add)
    return counts.takeOrdered(100, key=lambda pair: (-pair[1], pair[0]))


def with_polars(pl, data):
    words = pl.scan_lines(f"{data}/text.txt").select(word=pl.col("line").str.split(" ")).explode("word")
    return words.group_by("word").len().top_k(100, by=["len", "word"], reverse=[False, True]).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT word, count(*) AS n
        FROM (SELECT unnest(string_split(line, ' ')) AS word FROM read_lines('{data}/text.txt'))
        GROUP BY word ORDER BY n DESC, word LIMIT 100
    """).fetchall()
