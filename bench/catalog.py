"""The jobs. Each is one file in `jobs/` that defines:

- `ROWS`: the input's scale for each size, and `generate(make, rows)`, which writes it (`make` is an `Inputs`);
- `with_spark(sc, data)`, `with_polars(pl, data)` and `with_duckdb(db, data)`, and perhaps `bare(data)`.

`data` is the input's folder. A program returns rows, in any order, or writes lines to `{data}/output` and returns
nothing; the order of those lines counts if the job sets `ORDERED`. Libraries are passed in so that each engine's
process loads its own alone.
"""

import ast
import hashlib
from pathlib import Path

HOME = Path(__file__).parent
ENGINES = ("spark-core", "pyspark", "polars", "duckdb", "bare")


def job_names():
    return sorted(path.stem for path in (HOME / "jobs").glob("*.py"))


def _tree(name):
    return ast.parse((HOME / "jobs" / f"{name}.py").read_bytes())


def load(name):
    """The job's globals. It is loaded as a script, so that its functions are pickled as a user's are: by value."""
    names = {"__name__": "__main__"}
    exec(compile(_tree(name), HOME / "jobs" / f"{name}.py", "exec"), names)
    return names


def data_folder(name, size):
    return HOME / "data" / size / name


def input_version(name):
    """Changes when the job's input would: everything but its programs counts."""
    nodes = [node for node in _tree(name).body[1:] if not getattr(node, "name", "").startswith("with_")]
    text = "".join(map(ast.unparse, nodes)) + (HOME / "inputs.py").read_text(encoding="utf-8")
    return hashlib.sha256(text.encode()).hexdigest()[:16]
