"""Five rounds of k-means on points in three dimensions, starting from the first points."""

ROWS = {"small": 20_000, "large": 600_000}
CLUSTERS = 8
ROUNDS = 5


def generate(make, rows):
    cluster = make.ints(rows, 0, CLUSTERS)
    axes = {axis: (make.normal(CLUSTERS, 10).gather(cluster) + make.normal(rows, 3)).round(5) for axis in "xyz"}
    make.write("points.csv", **axes)


def closest(point, centers):
    best, best_distance = 0, float("inf")
    for index, center in enumerate(centers):
        distance = sum((a - b) ** 2 for a, b in zip(point, center))
        if distance < best_distance:
            best, best_distance = index, distance
    return best


def add_points(a, b):
    return [x + y for x, y in zip(a[0], b[0])], a[1] + b[1]


def with_spark(sc, data):
    points = sc.textFile(f"{data}/points.csv").map(lambda line: [float(x) for x in line.split(",")]).cache()
    centers = points.take(CLUSTERS)
    for _ in range(ROUNDS):
        totals = points.map(lambda point: (closest(point, centers), (point, 1))).reduceByKey(add_points)
        for index, (total, count) in totals.collect():
            centers[index] = [x / count for x in total]
    points.unpersist()
    return [(index, *center) for index, center in enumerate(centers)]


def with_polars(pl, data):
    points = pl.read_csv(f"{data}/points.csv", has_header=False, schema=dict.fromkeys("xyz", pl.Float64))
    centers = points.head(CLUSTERS).rows()
    for _ in range(ROUNDS):
        distances = {
            f"d{index}": (pl.col("x") - x) ** 2 + (pl.col("y") - y) ** 2 + (pl.col("z") - z) ** 2
            for index, (x, y, z) in enumerate(centers)
        }
        nearest = pl.coalesce(
            pl.when(pl.col(name) == pl.col("least")).then(index) for index, name in enumerate(distances)
        )
        measured = points.lazy().with_columns(**distances).with_columns(least=pl.min_horizontal(*distances))
        for index, *center in measured.group_by(cluster=nearest).agg(pl.col("x", "y", "z").mean()).collect().rows():
            centers[index] = center
    return [(index, *center) for index, center in enumerate(centers)]


def with_duckdb(db, data):
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE points AS
        FROM read_csv('{data}/points.csv', header=false, auto_detect=false,
                      columns={{x: 'DOUBLE', y: 'DOUBLE', z: 'DOUBLE'}})
    """)
    centers = db.execute(f"FROM points LIMIT {CLUSTERS}").fetchall()
    names = [f"d{index}" for index in range(CLUSTERS)]
    cases = " ".join(f"WHEN {name} THEN {index}" for index, name in enumerate(names))
    for _ in range(ROUNDS):
        distances = ", ".join(
            " + ".join(f"({axis} - {at:.17e}) * ({axis} - {at:.17e})" for axis, at in zip("xyz", center))
            + f" AS {name}"
            for name, center in zip(names, centers)
        )
        query = f"""
            SELECT CASE least {cases} END, avg(x), avg(y), avg(z)
            FROM (SELECT *, least({", ".join(names)}) AS least FROM (SELECT *, {distances} FROM points)) GROUP BY 1
        """
        for index, *center in db.execute(query).fetchall():
            centers[index] = center
    return [(index, *center) for index, center in enumerate(centers)]
