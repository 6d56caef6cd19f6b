"""The columns that `GraphFrame.aggregateMessages` gives its expressions."""

from spark_core.sql import functions as F

MESSAGE = "MSG"


class AggregateMessages:
    """A message reads the structs `src`, `edge` and `dst`, and an aggregate reads `msg`."""

    src, edge, dst, msg = map(F.col, ("src", "edge", "dst", MESSAGE))
