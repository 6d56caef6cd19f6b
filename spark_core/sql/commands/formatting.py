"""The `{name}` fields of `spark.sql(text, name=...)`, and `${key}` for a setting."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from string import Formatter
from typing import TYPE_CHECKING, Any

from spark_core.errors import PySparkValueError
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.scopes import quoted

from ..column import Column
from ..conf import RuntimeConfig
from ..dataframe import DataFrame
from ..names import View

if TYPE_CHECKING:
    from ..session import SparkSession


def with_settings(text: str, conf: RuntimeConfig) -> str:
    """A key that is not set becomes nothing, as in Spark."""
    if str(conf.get("spark.sql.variable.substitute")).lower() == "false":
        return text
    field = r"\$\{(?:(?:spark|sparkconf|hivevar|hiveconf):)?([^\s:}]+)\}"
    return re.sub(field, lambda found: conf.get(found[1], "") or "", text)


class _Filler(Formatter):
    def __init__(self) -> None:
        self.views: dict[Relation, str] = {}

    def _view(self, relation: Relation) -> str:
        return self.views.setdefault(relation, f"_frame_{os.urandom(8).hex()}")

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> tuple[Any, Any]:
        value, key = super().get_field(field_name, args, kwargs)
        return self._text(value, field_name), key

    def _text(self, value: Any, field: str) -> Any:
        if isinstance(value, DataFrame):
            return self._view(value._relation)
        if isinstance(value, str):
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        if isinstance(value, list | tuple):
            return f"({', '.join(str(self._text(item, field)) for item in value)})"
        if not isinstance(value, Column):
            return value
        match value._expression:
            case s.Name(parts=parts):
                return quoted(parts)
            case s.Bound(output=output):
                return quoted([output.name])
        raise PySparkValueError(
            f"{{{field}}} is computed, and only a plain column fits.", "VALUE_NOT_PLAIN_COLUMN_REFERENCE"
        )


@contextmanager
def formatted(session: SparkSession, text: str, keywords: dict[str, Any]) -> Iterator[str]:
    """The DataFrames among them are views until the block ends."""
    filler, views = _Filler(), session._names.views
    whole = filler.vformat(text, (), keywords)
    views.update((name, View((name,), relation)) for relation, name in filler.views.items())
    try:
        yield whole
    finally:
        for name in filler.views.values():
            del views[name]
