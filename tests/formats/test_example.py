import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_flights_gives_one_answer_and_one_plan_for_sql_and_dataframes():
    command = [sys.executable, "-m", "spark_core", "submit", EXAMPLES / "flights.py", EXAMPLES / "flights.csv"]
    printed = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    with (EXAMPLES / "flights.csv").open(encoding="utf-8") as file:
        totals = sum((Counter({row["destination"]: int(row["flights"])}) for row in csv.DictReader(file)), Counter())
    answers = printed.partition("only showing top 3 rows\n")[2]
    in_sql, as_frame = answers[: len(answers) // 2], answers[len(answers) // 2 :]
    assert in_sql == as_frame
    assert "TakeOrdered" in in_sql
    shown = [line.strip("|").split("|") for line in in_sql.splitlines() if line.startswith("|")][1:]
    assert [(name.strip(), int(total)) for name, total in shown] == totals.most_common(5)
