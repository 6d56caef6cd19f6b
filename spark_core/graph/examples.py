"""The small graph that tutorials of GraphFrames start from."""

from typing import NoReturn

from spark_core.errors import PySparkNotImplementedError
from spark_core.sql import SparkSession

from .graphframe import GraphFrame

_AGES = {"Alice": 34, "Bob": 36, "Charlie": 30, "David": 29, "Esther": 32, "Fanny": 36}
_FRIENDS = ("ab", "ed", "da")


class Graphs:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def friends(self) -> GraphFrame:
        people = [(name[0].lower(), name, age) for name, age in _AGES.items()]
        links = [
            (*own, "friend" if own in _FRIENDS else "follow") for own in ("ab", "bc", "cb", "fc", "ef", "ed", "da")
        ]
        vertices = self._spark.createDataFrame(people, ["id", "name", "age"])
        return GraphFrame(vertices, self._spark.createDataFrame(links, ["src", "dst", "relationship"]))

    def gridIsingModel(self, n: int, vStd: float = 1.0, eStd: float = 1.0) -> NoReturn:
        raise PySparkNotImplementedError("Graphs.gridIsingModel is not built.")
