"""Scores each word of each document by TF-IDF; reports the number of documents and the sum of their best scores."""

import math
from operator import add

ROWS = {"small": 50_000, "large": 2_000_000}


def generate(make, rows):
    words = make.words(rows, 50_000)
    texts = make.lines(make.mix(words, 0.1, words.str.to_titlecase()), 20, 100)
    make.write("documents.tsv", separator="\t", doc=make.shuffled(len(texts)), text=texts)


def with_spark(sc, data):
    documents = sc.textFile(f"{data}/documents.tsv").map(lambda line: line.split("\t"))
    total = documents.count()
    terms = documents.flatMap(lambda doc: [((int(doc[0]), word), 1) for word in doc[1].lower().split()])
    tf = terms.reduceByKey(add).map(lambda x: (x[0][1], (x[0][0], x[1])))
    idf = tf.map(lambda x: (x[0], 1)).reduceByKey(add).mapValues(lambda df: math.log(total / df))
    scores = tf.join(idf).map(lambda x: (x[1][0][0], x[1][0][1] * x[1][1]))
    return [(total, scores.reduceByKey(max).values().sum())]


def with_polars(pl, data):
    schema = {"doc": pl.Int64, "text": pl.String}
    documents = pl.read_csv(f"{data}/documents.tsv", has_header=False, separator="\t", schema=schema)
    terms = documents.lazy().select("doc", word=pl.col("text").str.to_lowercase().str.split(" ")).explode("word")
    tf = terms.group_by("doc", "word").len("tf")
    idf = tf.group_by("word").agg(idf=(documents.height / pl.len()).log())
    best = tf.join(idf, on="word").group_by("doc").agg(score=(pl.col("tf") * pl.col("idf")).max())
    return best.select(pl.len(), pl.col("score").sum()).collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        WITH documents AS MATERIALIZED (
            FROM read_csv('{data}/documents.tsv', delim='\t', header=false, auto_detect=false,
                          columns={{doc: 'BIGINT', text: 'VARCHAR'}})),
        tf AS MATERIALIZED (
            SELECT doc, word, count(*) AS tf
            FROM (SELECT doc, unnest(string_split(lower(text), ' ')) AS word FROM documents) GROUP BY doc, word),
        idf AS (SELECT word, ln((SELECT count(*) FROM documents) / count(*)) AS idf FROM tf GROUP BY word)
        SELECT count(*), sum(score) FROM (SELECT max(tf * idf) AS score FROM tf JOIN idf USING (word) GROUP BY doc)
    """).fetchall()
