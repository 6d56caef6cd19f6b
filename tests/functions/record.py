"""Records PySpark's answers to the cases that have none. Run it where PySpark is installed.

After a change to `edges`, delete the files in `recorded` first.
"""

import contextlib
import io
import json
import re

from differential import FAMILIES, FOLDER, cases_of, column, on_literals, recorded, set_mode, variants, whole_query


def _show(spark, expressions):
    """Each value is put in an array, whose brackets tell its own spaces from the table's."""
    items = ", ".join(f"array({expression}) v{position}" for position, expression in enumerate(expressions))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        spark.sql(f"SELECT {items}").show(truncate=False, vertical=True)
    return re.findall(r"^ v\d+ *\| \[(.*)\] *$", output.getvalue(), re.MULTILINE)


def _both_modes(spark, case):
    """The second answer is left out if it is the first."""
    answers = []
    for ansi in (True, False):
        set_mode(spark, ansi)
        if case.startswith("SELECT"):
            answers.append(whole_query(spark, case))
            continue
        head = column(spark, case)
        answers.append([head] if head.startswith("!") else [head, *on_literals(spark, _show, case, variants(case))])
    return answers[:1] if answers[0] == answers[1] else answers


def record(spark):
    for family in FAMILIES:
        known = recorded(family)
        lines = [
            json.dumps({case: known.get(case) or _both_modes(spark, case)}, ensure_ascii=False, separators=",:")[1:-1]
            for case in dict.fromkeys(cases_of(family))
        ]
        (FOLDER / "recorded" / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    record(SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate())
