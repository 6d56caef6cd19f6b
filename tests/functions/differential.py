"""Runs the cases on either engine. `record.py` keeps PySpark's answers, for the tests.

A case is a line of `cases/*.txt`: an expression, in which `{name}` stands for the values of that name in `edges`. Its
answer, with ANSI mode on and off, is the column's name and type, and then each variant's value or error.
A case that starts with SELECT is a whole query, and its answer is its columns and its rows.
"""

import itertools
import json
import random
import re
from pathlib import Path

from edges import EDGES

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


def failure(error):
    return f"!{type(error).__name__} {getattr(error, 'getCondition', lambda: None)()}"


def column(spark, case):
    try:
        (field,) = spark.sql("SELECT " + "".join(over_table(case, variants(case)[:1]))).schema
    except Exception as error:
        return failure(error)
    return f"{field.name}: {field.dataType.simpleString()}{'?' * field.nullable}"


def whole_query(spark, case):
    try:
        frame = spark.sql(case)
        head = ", ".join(f"{own.name}: {own.dataType.simpleString()}{'?' * own.nullable}" for own in frame.schema)
        return [head, *[repr(tuple(row)) for row in frame.collect()]]
    except Exception as error:
        return [failure(error)]


def on_literals(spark, show, case, rows):
    """`show(spark, expressions)` gives their values as `DataFrame.show` prints them."""
    try:
        return show(spark, [filled(case, row) for row in rows])
    except Exception as error:
        return [failure(error)] if len(rows) == 1 else [on_literals(spark, show, case, [row])[0] for row in rows]


def over_table(case, rows):
    """The case with columns for its arguments, and the FROM clause that has these rows in them."""
    names = [f"c{position}" for position in range(len(rows[0]))]
    table = ", ".join(f"({', '.join(row)})" for row in rows)
    return filled(case, names), f" FROM VALUES {table} t({', '.join(names)})" if names else ""


def set_mode(spark, ansi):
    spark.conf.set("spark.sql.session.timeZone", ZONE)
    spark.conf.set("spark.sql.timeType.enabled", "true")
    spark.conf.set("spark.sql.ansi.enabled", str(ansi).lower())
