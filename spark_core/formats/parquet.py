"""Parquet files. `sources.parquet` reads them, and pyarrow writes them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.sources.parquet import read_parquet as open_table

if TYPE_CHECKING:
    from spark_core.planner.analyzer import Relation
    from spark_core.planner.functions.records.options import Options

    from .encoders import Encoder

__all__ = ["encoder", "open_table"]


def encoder(relation: Relation, options: Options) -> Encoder:
    from .parquet_files import ParquetEncoder

    return ParquetEncoder(relation, options)
