"""Stored databases and tables. Its modules are imported when a query first names one."""

CATALOG, DEFAULT_DATABASE, GLOBAL_DATABASE = "spark_catalog", "default", "global_temp"
