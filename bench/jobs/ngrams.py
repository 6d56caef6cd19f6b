"""The hundred most frequent pairs of neighbouring words."""

ROWS = {"small": 100_000, "large": 6_000_000}


def generate(make, rows):
    make.write("text.txt", line=make.lines(make.words(rows, 20_000), 1, 24))


def with_spark(sc, data):
    sentences = sc.textFile(f"{data}/text.txt").map(lambda line: line.strip().split(" "))
    bigrams = sentences.flatMap(lambda words: [((words[i], words[i + 1]), 1) for i in range(len(words) - 1)])
    top = bigrams.reduceByKey(lambda a, b: a + b).takeOrdered(100, key=lambda pair: (-pair[1], pair[0]))
    return [(first, second, count) for (first, second), count in top]


def with_polars(pl, data):
    words = pl.col("line")
    sentences = pl.scan_lines(f"{data}/text.txt").select(words.str.split(" ")).filter(words.list.len() > 1)
    bigrams = sentences.select(a=words.list.head(words.list.len() - 1), b=words.list.slice(1)).explode("a", "b")
    return (
        bigrams.group_by("a", "b").len().top_k(100, by=["len", "a", "b"], reverse=[False, True, True]).collect().rows()
    )


def with_duckdb(db, data):
    return db.execute(f"""
        WITH sentences AS (SELECT string_split(line, ' ') AS words FROM read_lines('{data}/text.txt'))
        SELECT a, b, count(*) AS n FROM (SELECT unnest(words[:-2]) AS a, unnest(words[2:]) AS b FROM sentences)
        GROUP BY a, b ORDER BY n DESC, a, b LIMIT 100
    """).fetchall()
