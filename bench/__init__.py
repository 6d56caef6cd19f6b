"""Whole jobs on spark-core, PySpark, Polars and DuckDB, side by side. Run `python -m bench --help`."""
