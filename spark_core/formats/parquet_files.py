"""Writes Parquet."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import pyarrow.parquet as pq

from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, Kind
from spark_core.datatypes import (
    BinaryType,
    BooleanType,
    DateType,
    NumericType,
    StringType,
    TimestampNTZType,
    TimestampType,
)
from spark_core.datatypes.shapes import present
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.version import __version__

from .encoders import ArrowEncoder, compression_of

_SUFFIXES = {
    "none": "",
    "snappy": ".snappy",
    "gzip": ".gz",
    "zstd": ".zstd",
    "brotli": ".br",
    "lz4": ".lz4raw",
    "lz4_raw": ".lz4raw",
}
_FEWEST_SAMPLED, _SAMPLED_ROWS = 4096, 8192
_DISTINCT_TEXTS, _DISTINCT_NUMBERS = 0.9, 0.4  # of the sample, at most
_FLAT = (NumericType, StringType, BinaryType, BooleanType, DateType, TimestampType, TimestampNTZType)


class ParquetEncoder(ArrowEncoder):
    def __init__(self, relation: Relation, options: Options) -> None:
        name = compression_of(options, "spark.sql.parquet.compression.codec", "snappy", list(_SUFFIXES))
        super().__init__(relation, name.removesuffix("_raw"), f"{_SUFFIXES[name]}.parquet")

    def _worth_a_dictionary(self, rows: Batch) -> list[str] | bool:
        """pyarrow tries one for every column, which triples the time and gains no room if values seldom repeat."""
        columns = [present(rows.slice(0, _SAMPLED_ROWS).field(at)) for at in range(len(self.schema))]
        if len(rows) < _FEWEST_SAMPLED or not all(isinstance(own.dataType, _FLAT) for own in self.schema):
            return True

        def repeats(column: Batch) -> bool:
            (table := KeyTable(column.shape)).ids(column, True)
            return len(table) < len(column) * (_DISTINCT_TEXTS if column.shape.kind == Kind.STR else _DISTINCT_NUMBERS)

        return [name for name, column in zip(self.schema.names, columns, strict=True) if repeats(column)]

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        sample = list(islice(batches, 1))
        tables = self.tables(chain(sample, batches), scope)
        first, coded = next(tables), self._worth_a_dictionary(*sample) if sample else True
        options = {"store_schema": False, "store_decimal_as_integer": True, "use_dictionary": coded}
        with pq.ParquetWriter(file, first.schema, compression=self.compression, **options) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
            # By these, Spark knows the exact types, and that dates are in the Gregorian calendar.
            own = {
                "org.apache.spark.version": __version__,
                "org.apache.spark.sql.parquet.row.metadata": self.schema.json(),
            }
            writer.add_key_value_metadata(own)
