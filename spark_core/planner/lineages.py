"""Rows that a plan reads from RDD lineage: an RDD, a cache or a checkpoint."""

from math import inf
from typing import NamedTuple

from spark_core.columnar import Shape
from spark_core.rdd.lineage import Node
from spark_core.sources.tables import Facts


class Rows(NamedTuple):
    """A node whose batches all have this shape, a struct of the columns."""

    node: Node
    shape: Shape
    nbytes: float = inf  # a guess at the work of reading them


class Lineage:
    label: str
    rows: float = 1e6  # a guess
    is_stored = False  # each partition is read straight from blocks

    def open(self) -> Rows:
        """Called when a query starts to read it."""
        raise NotImplementedError

    def facts(self, column: int) -> Facts:
        return Facts()


class KnownLineage(Lineage):
    def __init__(self, label: str, found: Rows, rows: float = Lineage.rows) -> None:
        self.label, self._found, self.rows = label, found, rows

    def open(self) -> Rows:
        return self._found
