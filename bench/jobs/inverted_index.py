"""Saves, for each word, the sorted list of the documents that have it."""

ROWS = {"small": 100_000, "large": 6_000_000}


def generate(make, rows):
    texts = make.lines(make.words(rows), 20, 100)
    make.write("documents.tsv", separator="\t", doc=make.shuffled(len(texts)), text=texts)


def postings(line):
    doc, text = line.split("\t", 1)
    return [(word, int(doc)) for word in set(text.split())]


def with_spark(sc, data):
    index = sc.textFile(f"{data}/documents.tsv").flatMap(postings).groupByKey().mapValues(sorted)
    index.map(lambda entry: entry[0] + "\t" + ",".join(str(doc) for doc in entry[1])).saveAsTextFile(f"{data}/output")


def with_polars(pl, data):
    schema = {"doc": pl.Int64, "text": pl.String}
    documents = pl.scan_csv(f"{data}/documents.tsv", has_header=False, separator="\t", schema=schema)
    words = documents.select("doc", word=pl.col("text").str.split(" ")).explode("word")
    docs = pl.col("doc").list.unique().list.sort().cast(pl.List(pl.String)).list.join(",")
    index = words.group_by("word").agg("doc").with_columns(docs)
    index.sink_csv(f"{data}/output", include_header=False, separator="\t")


def with_duckdb(db, data):
    db.execute(f"""
        COPY (
            SELECT word, array_to_string(list_sort(list_distinct(list(doc))), ',')
            FROM (SELECT doc, unnest(string_split(text, ' ')) AS word
                  FROM read_csv('{data}/documents.tsv', delim='\t', header=false, auto_detect=false,
                                columns={{doc: 'BIGINT', text: 'VARCHAR'}}))
            GROUP BY word
        ) TO '{data}/output' (FORMAT csv, HEADER false, DELIMITER '\t')
    """)
