"""Ten rounds of PageRank over a list of links; reports the top pages."""

from operator import add

ROWS = {"small": 20_000, "large": 1_000_000}
ROUNDS = 10


def generate(make, rows):
    pages = rows // 10
    targets = make.shuffled(pages).gather(make.skewed(rows, pages, 0.6))
    make.write("links.txt", separator=" ", source=make.ints(rows, 0, pages), target=targets)


def parse_link(line):
    source, target = line.split()
    return int(source), int(target)


def shares(targets, rank):
    for target in targets:
        yield target, rank / len(targets)


def with_spark(sc, data):
    links = sc.textFile(f"{data}/links.txt").map(parse_link).distinct().groupByKey().cache()
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(ROUNDS):
        received = links.join(ranks).flatMap(lambda page: shares(page[1][0], page[1][1]))
        ranks = received.reduceByKey(add).mapValues(lambda total: 0.15 + 0.85 * total)
    top = ranks.top(50, key=lambda pair: pair[1])
    links.unpersist()
    return top


def with_polars(pl, data):
    schema = {"page": pl.Int64, "target": pl.Int64}
    links = pl.scan_csv(f"{data}/links.txt", has_header=False, separator=" ", schema=schema).unique()
    links = links.with_columns(degree=pl.len().over("page")).collect().lazy()
    ranks = links.select("page").unique().with_columns(rank=1.0)
    for _ in range(ROUNDS):
        received = links.join(ranks, on="page").select(page="target", share=pl.col("rank") / pl.col("degree"))
        ranks = received.group_by("page").agg(rank=0.15 + 0.85 * pl.col("share").sum())
    return ranks.top_k(50, by="rank").collect().rows()


def with_duckdb(db, data):
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE links AS
        WITH edges AS MATERIALIZED (
            SELECT DISTINCT * FROM read_csv('{data}/links.txt', delim=' ', header=false, auto_detect=false,
                                            columns={{page: 'BIGINT', target: 'BIGINT'}}))
        FROM edges JOIN (SELECT page, count(*) AS degree FROM edges GROUP BY page) USING (page);
        CREATE OR REPLACE TEMP TABLE ranks AS SELECT DISTINCT page, 1.0::DOUBLE AS rank FROM links
    """)
    for _ in range(ROUNDS):
        db.execute("""
            CREATE OR REPLACE TEMP TABLE ranks AS
            SELECT target AS page, 0.15 + 0.85 * sum(rank / degree) AS rank
            FROM links JOIN ranks USING (page) GROUP BY target
        """)
    return db.execute("FROM ranks ORDER BY rank DESC LIMIT 50").fetchall()
