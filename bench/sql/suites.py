"""TPC-H and TPC-DS. `tpcgen-cli` makes the tables, and the `pysail` package carries the queries in Spark's dialect."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

from bench.catalog import HOME

SUITES = {"tpch": 22, "tpcds": 99}


def data_folder(suite, scale):
    return HOME / "data" / "sql" / f"{suite}-{scale:g}"


def ensure_tables(suite, scale):
    folder = data_folder(suite, scale)
    if not (folder / "_complete").exists():
        generator = Path(sys.executable).with_name("tpcgen-cli")
        subprocess.run([generator, suite, "parquet", "--overwrite", "-s", f"{scale:g}", "-o", folder], check=True)
        (folder / "_complete").touch()


def tables(suite, scale):
    return {path.stem: str(path) for path in sorted(data_folder(suite, scale).glob("*.parquet"))}


def statements(suite, number):
    """A query is one or more statements. A view that it makes becomes a WITH clause, which all engines have."""
    home = Path(importlib.util.find_spec("pysail").origin).parent / "data" / suite / "queries"
    text = re.sub(r"--.*", "", (home / f"q{number}.sql").read_text(encoding="utf-8"))
    parts = [part.strip() for part in text.split(";") if part.strip() and not part.strip().startswith("drop view")]
    if view := re.match(r"create view (.*?) as\b(.*)", parts[0], re.DOTALL):
        return [f"with {view[1]} as ({view[2]}) {parts[1]}"]
    return parts
