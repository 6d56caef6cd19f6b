"""Runs the cases on either engine. `python -m tests.functions.record` keeps PySpark's answers, for the tests.

A case is a line of `cases/*.txt`: an expression, in which `{name}` stands for the values of that name in `edges`. Its
answer, with ANSI mode on and off, is the column's name and type, and then each variant's value or error.
"""

import contextlib
import io
import itertools
import json
import random
import re
from pathlib import Path

from .edges import EDGES

FOLDER = Path(__file__).parent
FAMILIES = sorted(path.stem for path in (FOLDER / "cases").glob("*.txt"))
ZONE = "America/Los_Angeles"
MOST_VARIANTS = 45
_SLOT = re.compile(r"\{(" + "|".join(EDGES) + r")\}")


def cases_of(family):
    lines = (FOLDER / "cases" / f"{family}.txt").read_text("utf-8").splitlines()
    return [case for line in lines if line and not line.startswith("--") for case in line.split(" ;; ")]


def recorded(family):
    path = FOLDER / "recorded" / f"{family}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def variants(case):
    """The arguments that a case is tried with."""
    first, *others = itertools.product(*[EDGES[name] for name in _SLOT.findall(case)])
    return [first, *(others if len(others) < MOST_VARIANTS else random.Random(case).sample(others, MOST_VARIANTS))]


def filled(case, arguments):
    remaining = iter(arguments)
    return _SLOT.sub(lambda _: next(remaining), case)


def _failure(error):
    return f"!{type(error).__name__} {getattr(error, 'getCondition', lambda: None)()}"


def _shown(spark, query):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        spark.sql(query).show(MOST_VARIANTS + 1, truncate=False, vertical=True)
    # Each value is in an array, whose brackets tell its own spaces from the table's.
    return re.findall(r"^ v\d+ *\| \[(.*)\] *$", output.getvalue(), re.MULTILINE)


def column(spark, expression):
    try:
        (field,) = spark.sql(f"SELECT {expression}").schema
    except Exception as error:
        return _failure(error)
    return f"{field.name}: {field.dataType.simpleString()}{'?' * field.nullable}"


def on_literals(spark, case, rows):
    items = [f"array({filled(case, row)}) v{position}" for position, row in enumerate(rows)]
    try:
        return _shown(spark, f"SELECT {', '.join(items)}")
    except Exception as error:
        return [_failure(error)] if len(rows) == 1 else [on_literals(spark, case, [row])[0] for row in rows]


def on_columns(spark, case, rows):
    names = [f"c{position}" for position in range(len(rows[0]))]
    table = ", ".join(f"({', '.join(row)})" for row in rows)
    try:
        return _shown(spark, f"SELECT array({filled(case, names)}) v0 FROM VALUES {table} t({', '.join(names)})")
    except Exception as error:
        return [_failure(error)]


def set_mode(spark, ansi):
    spark.conf.set("spark.sql.session.timeZone", ZONE)
    spark.conf.set("spark.sql.ansi.enabled", str(ansi).lower())


def answer(spark, case):
    rows = variants(case)
    names = [f"c{position}" for position in range(len(rows[0]))]
    source = f" FROM VALUES ({', '.join(rows[0])}) t({', '.join(names)})" if names else ""
    head = column(spark, filled(case, names) + source)
    return [head] if head.startswith("!") else [head, *on_literals(spark, case, rows)]
