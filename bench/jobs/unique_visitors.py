"""The number of different visitors to each section of a site, leaving out robots."""

ROWS = {"small": 100_000, "large": 5_000_000}
ROBOTS = {"crawler", "spider", "monitor"}


def generate(make, rows):
    urls = make.format(
        "https://shop.example/{}/{}?ref={}", make.words(rows, 200), make.words(rows, 5000), make.ints(rows, 0, 99)
    )
    agents = make.mix(make.pick(rows, ["firefox", "chrome", "safari"]), 0.08, sorted(ROBOTS))
    make.write("visits.csv", visitor=make.format("v{}", make.skewed(rows, rows // 20, 0.7)), url=urls, agent=agents)


def with_spark(sc, data):
    visits = sc.textFile(f"{data}/visits.csv").map(lambda line: line.split(",")).filter(lambda f: f[2] not in ROBOTS)
    return visits.map(lambda f: (f[1].split("/")[3], f[0])).distinct().countByKey().items()


def with_polars(pl, data):
    visits = pl.scan_csv(f"{data}/visits.csv", has_header=False, new_columns=["visitor", "url", "agent"])
    section = pl.col("url").str.split_exact("/", 3).struct[3]
    people = visits.filter(~pl.col("agent").is_in(ROBOTS)).select("visitor", section=section)
    return people.unique().group_by("section").len().collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT split_part(url, '/', 4), count(DISTINCT visitor)
        FROM read_csv('{data}/visits.csv', header=false, auto_detect=false,
                      columns={{visitor: 'VARCHAR', url: 'VARCHAR', agent: 'VARCHAR'}})
        WHERE agent NOT IN {tuple(ROBOTS)} GROUP BY 1
    """).fetchall()
