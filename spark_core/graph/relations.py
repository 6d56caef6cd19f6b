"""Vertices and edges as struct columns, and the joins between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F


def named(name: str) -> Column:
    """The column of that very name, dots and all."""
    return F.col(f"`{name.replace('`', '``')}`")


def expression(given: Column | str) -> Column:
    return F.expr(given) if isinstance(given, str) else given


def check_range(name: str, value: float, least: float, most: float = float("inf")) -> None:
    if value is None or not least <= value <= most:
        wanted = f"at least {least}" if most == float("inf") else f"from {least} to {most}"
        raise IllegalArgumentException(f"{name} must be {wanted}, and is {value}.")


def check_choice(algorithm: str, *choices: str) -> None:
    if algorithm not in choices:
        raise IllegalArgumentException(f"There is no algorithm {algorithm!r}. Choose from {', '.join(choices)}.")


def nested(df: DataFrame, name: str, fields: Iterable[str] | None = None, **keys: str) -> DataFrame:
    """Each row as one struct, beside copies of some columns to join on."""
    struct = F.struct(*map(named, df.columns if fields is None else dict.fromkeys(fields)))
    return df.select(struct.alias(name), *[F.col(column).alias(key) for column, key in keys.items()])


def triplets(
    vertices: DataFrame, edges: DataFrame, fields: Sequence[Iterable[str] | None] = (None, None, None)
) -> DataFrame:
    return (
        nested(edges, "edge", fields[1], src="_src", dst="_dst")
        .join(nested(vertices, "src", fields[0], id="_src"), "_src")
        .join(nested(vertices, "dst", fields[2], id="_dst"), "_dst")
        .select("src", "edge", "dst")
    )


def deliver(triplets: DataFrame, name: str, messages: Sequence[tuple[str, Column]]) -> DataFrame:
    """A row (id, name) for each triplet and message. A message comes with the end that gets it, src or dst."""
    rows = [(F.col(f"{end}.id").alias("id"), message.alias(name)) for end, message in messages]
    if len(rows) == 1:
        return triplets.select(*rows[0])
    return triplets.select(F.inline(F.array(*[F.struct(*row) for row in rows])))


def among(edges: DataFrame, vertices: DataFrame) -> DataFrame:
    """The edges that have both ends there."""
    for end in ("src", "dst"):
        edges = edges.join(vertices.select(F.col("id").alias("_graph_id")), F.col(end) == F.col("_graph_id"), "semi")
    return edges


def shortest_paths_between(
    vertices: DataFrame, edges: DataFrame, is_start: Column, is_goal: Column, most_edges: int
) -> DataFrame:
    """Finds the vertices of each level, and lists paths only backwards from the goals, so none is a dead end."""
    levels = [vertices.where(is_start).select("id").localCheckpoint()]
    seen, goals = levels[0], vertices.where(is_goal).localCheckpoint()
    edges = among(edges, vertices).localCheckpoint(eager=False)
    while goals.join(levels[-1], "id", "semi").isEmpty():
        if len(levels) > most_edges or levels[-1].isEmpty():
            return vertices.limit(0)
        reached = edges.select("src", "dst").join(levels[-1].toDF("src"), "src", "semi").select("dst").toDF("id")
        levels.append(reached.distinct().join(seen, "id", "anti").localCheckpoint())
        seen = seen.union(levels[-1]).localCheckpoint()
    paths = nested(goals.join(levels.pop(), "id", "semi").select(*map(named, goals.columns)), "to", id="_at")
    names: list[str] = []
    if not levels:
        return paths.select(F.col("to").alias("from"), "to")
    for step, level in reversed(list(enumerate(levels))):
        names = [f"v{step}" if step else "from", f"e{step}", *names]
        paths = (
            paths.join(nested(edges, names[1], src="_from", dst="_at"), "_at")
            .drop("_at")
            .withColumnRenamed("_from", "_at")
            .join(level.toDF("_at"), "_at", "semi")
            .join(nested(vertices, names[0], id="_at"), "_at")
            .localCheckpoint()
        )
    return paths.select(*names, "to")
