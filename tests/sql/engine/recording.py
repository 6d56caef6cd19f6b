"""`queries.txt` has queries, each followed by PySpark's answer. To record: run this file with PySpark installed.

An answer is the schema, with `!` on columns that are never null, and the rows; or an error and when it came.
"""

import re
from pathlib import Path

PATH = Path(__file__).with_name("queries.txt")
ARROW = "  -> "
VIEWS = {
    "e": "VALUES (1, 'ann', 10, 100.5, DATE '2020-01-01'), (2, 'bob', 10, 200.25, DATE '2020-01-03'), "
    "(3, 'cy', 20, NULL, DATE '2020-02-01'), (4, 'di', NULL, 50.0, NULL) AS v(id, name, dept, pay, day)",
    "d": "VALUES (10, 'ops'), (20, 'dev'), (30, 'law') AS v(dept, title)",
    "n": "VALUES (1, array(1, 2), map('a', 1), named_struct('x', 1, 'y', 'p'), array(named_struct('u', 1, 'v', 2))), "
    "(2, array(), map(), NULL, NULL) AS v(id, xs, m, st, sts)",
    "f": "VALUES (1, 1.5D, 2.0D), (1, double('NaN'), 1.0D), (2, -0.0D, 4.0D), (2, 0.0D, 8.0D), (2, NULL, 3.0D) AS v(g, x, y)",
}


def cases():
    """Each query, and its answer if there is one yet."""
    return re.findall(rf"^(?!#|{ARROW})(.+)\n(?:{ARROW}(.*)\n)?", PATH.read_text(encoding="utf-8"), re.MULTILINE)


def prepare(spark):
    for name, rows in VIEWS.items():
        spark.sql(f"SELECT * FROM {rows}").createOrReplaceTempView(name)


def _shown(value):
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_shown, value))})"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def answer(spark, query):
    moment = "analysis"
    try:
        frame = spark.sql(query)
        schema = ", ".join(
            f"{own.name} {own.dataType.simpleString()}{'!' * (not own.nullable)}" for own in frame.schema
        )
        moment = "run"
        rows = list(map(_shown, frame.collect()))
    except Exception as error:
        known = error if hasattr(error, "getCondition") else error.java_exception
        return f"{known.getCondition()} in {moment}"
    return f"{schema}: {' '.join(rows if re.search(r'ORDER BY [^)]*$', query) else sorted(rows))}"


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    session.conf.set("spark.sql.shuffle.partitions", "1")
    prepare(session)
    answers = {query: known or answer(session, query) for query, known in cases()}
    lines = [line for line in PATH.read_text(encoding="utf-8").splitlines() if not line.startswith(ARROW)]
    PATH.write_text(
        "".join(f"{line}\n{ARROW}{answers[line]}\n" if line in answers else f"{line}\n" for line in lines), "utf-8"
    )
