"""Parquet files. Flat columns are decoded by our kernels, and nested ones by pyarrow."""

from .table import ParquetTable, read_parquet

__all__ = ["ParquetTable", "read_parquet"]
