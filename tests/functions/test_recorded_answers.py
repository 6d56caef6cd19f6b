"""Every case of `differential`, against what PySpark 4.3.0 answered on Java 17."""

import math
import re

import pytest
from differential import FAMILIES, cases_of, column, on_literals, over_table, recorded, set_mode, variants, whole_query

from spark_core.sql import SparkSession

ESCAPES = str.maketrans({"\n": r"\n", "\t": r"\t", "\r": r"\r", "\a": r"\a"})
# Java and the C library may round these differently in the last place, and Java 17 may print one digit too many.
NEARLY = re.compile(r"(a?(sin|cos|tan)h?|atan2|cot|sec|csc|exp|expm1|ln|log\w*|pow|cbrt|hypot|try_divide)\(")
# Where the answer differs on purpose: a part of the case, and a part of an argument or of Spark's answer.
DIFFERENT = [
    ("-{huge}", "WITHOUT_SUGGESTION"),  # Spark rounds to 34 digits, and then finds 39
    ("abs({wide})", "WITHOUT_SUGGESTION"),
    ("regexp_", "😀"),  # an empty match cuts a surrogate pair in two there
    ("printf", "😀"),
]
# Spark names these after what it rewrites them to.
NAMED_OTHERWISE = re.compile(
    r"^(?!\w+\().*(\{(date|time|local|period|clock)\} [-+*/] |[+*] \{(date|months|span)\})|unix_micros\(\{time\} \+"
    r"|\{flag\} = 1|\) IN \(\(|=>|to_(var)?char\(\{(date|bytes)|CAST\(NULL AS ARRAY"
    r"|collate.*\).*'|array\('a' COLLATE|CAST\(CAST\("
)


@pytest.fixture
def spark(sc):
    session = SparkSession.builder.getOrCreate()
    yield session
    for key in ("ansi.enabled", "session.timeZone", "timeType.enabled"):
        session.conf.unset(f"spark.sql.{key}")


def show(spark, expressions, source=""):
    items = ", ".join(f"to_pretty_string({expression}) v" for expression in expressions)
    return [text.translate(ESCAPES) for row in spark.sql(f"SELECT {items}{source}").collect() for text in row]


def agrees(case, row, ours, theirs):
    if ours == theirs or any(part in case and mark in "".join(row) + theirs for part, mark in DIFFERENT):
        return True
    if theirs.startswith("!Py4JJavaError"):  # a Java exception that PySpark has no class for
        return ours.startswith("!") and "NOT_IMPLEMENTED" not in ours and "UNRESOLVED" not in ours
    if theirs.startswith("!") and theirs.endswith(" None"):  # Spark has no condition for it
        return ours.startswith(theirs.removesuffix("None"))
    is_number = all(re.fullmatch(r"-?[\d.]+(E-?\d+)?", text) for text in (ours, theirs))
    return bool(NEARLY.match(case)) and is_number and math.isclose(float(ours), float(theirs), rel_tol=5e-16)


def differences(spark, case, answer):
    if case.startswith("SELECT"):
        ours = whole_query(spark, case)
        is_same = len(ours) == len(answer) and all(agrees(case, (), *pair) for pair in zip(ours, answer, strict=True))
        return [] if is_same else [(case, ours, answer)]
    ours, (head, *values) = column(spark, case), answer
    if NAMED_OTHERWISE.search(case):
        ours, head = ours.rpartition(": ")[2], head.rpartition(": ")[2]
    if not agrees(case, (), ours, head) or not values:
        return [] if agrees(case, (), ours, head) else [(case, ours, head)]
    pairs = list(zip(variants(case), values, strict=True))
    fine = [(row, value) for row, value in pairs if not value.startswith("!")]
    # Each kind of error is tried once, as it takes a query of its own.
    failing = {value: row for row, value in pairs if value.startswith("!")}
    results = [(row, value, *on_literals(spark, show, case, [row])) for value, row in failing.items()]
    if fine:
        rows = [row for row, _ in fine]
        results += [
            (*pair, ours) for pair, ours in zip(fine[:6], on_literals(spark, show, case, rows[:6]), strict=True)
        ]
    # Spark does not look at a bad pattern if the other argument is a null literal.
    if any(value != "NULL" for _, value in fine) and rows[0]:
        expression, source = over_table(case, rows)
        results += [(*pair, ours) for pair, ours in zip(fine, show(spark, [expression], source), strict=True)]
    return [(case, row, ours, theirs) for row, theirs, ours in results if not agrees(case, row, ours, theirs)]


@pytest.mark.parametrize("ansi", [True, False], ids=["ansi", "legacy"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_answers_as_spark_did(spark, family, ansi):
    set_mode(spark, ansi)
    answers = recorded(family)
    found = [item for case in cases_of(family) for item in differences(spark, case, answers[case][0 if ansi else -1])]
    assert found == []
