"""Writes Parquet."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import pyarrow.parquet as pq

from spark_core.columnar import Batch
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


class ParquetEncoder(ArrowEncoder):
    def __init__(self, relation: Relation, options: Options) -> None:
        name = compression_of(options, "spark.sql.parquet.compression.codec", "snappy", list(_SUFFIXES))
        super().__init__(relation, name.removesuffix("_raw"), f"{_SUFFIXES[name]}.parquet")

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        tables = self.tables(batches, scope)
        first = next(tables)
        with pq.ParquetWriter(
            file, first.schema, compression=self.compression, store_schema=False, store_decimal_as_integer=True
        ) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
            # By these, Spark knows the exact types, and that dates are in the Gregorian calendar.
            own = {
                "org.apache.spark.version": __version__,
                "org.apache.spark.sql.parquet.row.metadata": self.schema.json(),
            }
            writer.add_key_value_metadata(own)
