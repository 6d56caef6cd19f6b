"""Records PySpark's answers to the cases that have none. Run it where PySpark is installed, and spark-core is not.

After a change to `edges`, delete the files in `recorded` first.
"""

import json

from .differential import FAMILIES, FOLDER, answer, cases_of, recorded, set_mode


def _both_modes(spark, case):
    """The second answer is left out if it is the first."""
    answers = []
    for ansi in (True, False):
        set_mode(spark, ansi)
        answers.append(answer(spark, case))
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
