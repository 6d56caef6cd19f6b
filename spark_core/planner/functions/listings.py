"""The table functions that describe the engine."""

from __future__ import annotations

import os
from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes.ddl import parse_schema_or_type

from ..terms import Literal, Term
from .declaring import composed
from .icu_collations import all_collations
from .registry import Call

_COLLATION = """CATALOG STRING NOT NULL, SCHEMA STRING NOT NULL, NAME STRING NOT NULL, LANGUAGE STRING, COUNTRY STRING,
    ACCENT_SENSITIVITY STRING NOT NULL, CASE_SENSITIVITY STRING NOT NULL, PAD_ATTRIBUTE STRING NOT NULL,
    ICU_VERSION STRING"""


def _table(call: Call, rows: list[tuple[Any, ...]], schema: str) -> Term:
    return call.to("inline", Literal(rows, t.ArrayType(parse_schema_or_type(schema), False)))


@composed("collations", 0)
def _collations(call: Call) -> Term:
    return _table(call, [("SYSTEM", "BUILTIN", *row) for row in all_collations()], _COLLATION)


@composed("sql_keywords", 0)
def _keywords(call: Call) -> Term:
    with open(os.path.join(os.path.dirname(__file__), "keywords.txt"), encoding="ascii") as file:
        rows = [(word, False) for word in file.read().split()]
    return _table(call, rows, "keyword STRING NOT NULL, reserved BOOLEAN NOT NULL")
