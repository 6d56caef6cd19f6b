"""The three best scores in each game, with their players."""

ROWS = {"small": 100_000, "large": 5_000_000}


def generate(make, rows):
    games = make.skewed(rows, 1000, 0.5)
    make.write("scores.csv", game=games, player=make.words(rows, 100_000), score=make.shuffled(rows))


def parse(line):
    game, player, score = line.split(",")
    return int(game), (player, int(score))


def with_spark(sc, data):
    by_game = sc.textFile(f"{data}/scores.csv").map(parse).groupByKey()
    best = by_game.flatMapValues(lambda scores: sorted(scores, key=lambda entry: entry[1], reverse=True)[:3])
    return [(game, player, score) for game, (player, score) in best.collect()]


def with_polars(pl, data):
    schema = {"game": pl.Int64, "player": pl.String, "score": pl.Int64}
    scores = pl.scan_csv(f"{data}/scores.csv", has_header=False, schema=schema)
    best = scores.group_by("game").agg(pl.col("player", "score").top_k_by("score", 3))
    return best.explode("player", "score").collect().rows()


def with_duckdb(db, data):
    return db.execute(f"""
        SELECT game, unnest(arg_max(player, score, 3)), unnest(max(score, 3))
        FROM read_csv('{data}/scores.csv', header=false, auto_detect=false,
                      columns={{game: 'BIGINT', player: 'VARCHAR', score: 'BIGINT'}})
        GROUP BY game
    """).fetchall()
