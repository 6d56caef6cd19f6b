"""The suites' tables and queries. For TPC, `tpcgen-cli` makes the tables, and `pysail` carries the queries."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

from bench.catalog import HOME
from bench.sql import generated
from bench.sql.programs import PROGRAMS

TPC = {"tpch": 22, "tpcds": 99}
SUITES = (*TPC, "groups", "joins", "weblog", "programs")


def tables(suite, scale, seed=0):
    """They are written on first use."""
    folder = HOME / "data" / "sql" / (f"{suite}-{scale:g}" + f"-{seed}" * bool(seed))
    if not (folder / "_complete").exists():
        if suite in TPC:
            generator = Path(sys.executable).with_name("tpcgen-cli")
            subprocess.run([generator, suite, "parquet", "--overwrite", "-s", f"{scale:g}", "-o", folder], check=True)
        else:
            generated.generate(suite, scale, seed, folder)
        (folder / "_complete").touch()
    return {path.stem: str(path) for path in sorted(folder.glob("*.parquet"))}


def queries(suite, held_out=False):
    """The statements of each, by its name."""
    if suite in TPC:
        return {f"q{number}": statements(suite, number) for number in range(1, TPC[suite] + 1)}
    if suite == "programs":
        return dict.fromkeys(PROGRAMS, ())
    return {f"q{name}": [text] for name, text in generated.sections(suite, "held out" if held_out else "query").items()}


def statements(suite, number):
    """A query is one or more statements. A view that it makes becomes a WITH clause, which all engines have."""
    home = Path(importlib.util.find_spec("pysail").origin).parent / "data" / suite / "queries"
    text = re.sub(r"--.*", "", (home / f"q{number}.sql").read_text(encoding="utf-8"))
    parts = [part.strip() for part in text.split(";") if part.strip() and not part.strip().startswith("drop view")]
    if view := re.match(r"create view (.*?) as\b(.*)", parts[0], re.DOTALL):
        return [f"with {view[1]} as ({view[2]}) {parts[1]}"]
    return parts
