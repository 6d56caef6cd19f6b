"""The older API on RDDs, as a thin layer over `spark_core.ml`."""
