"""`spark.sql`: a query becomes a DataFrame, and any other statement runs at once."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spark_core.errors import PySparkTypeError
from spark_core.planner import syntax as s
from spark_core.planner.parser.statements import Statement, parse_statement

from ..column import value_of
from .running import Command, Parameters

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession

# Each declares what statements do, and imports the grammar of any that are its own.
FAMILIES = ("views", "settings", "listing", "routines", "databases", "tables", "describing", "rows", "upkeep")
_QUERY_STARTS = ("SELECT", "VALUES", "(")


def _parameters(args: Any) -> Parameters:
    if not isinstance(args, dict | list | None):
        raise PySparkTypeError(f"`args` is a dict or a list, not {type(args).__name__}.", "INVALID_TYPE")
    return {key: value_of(value) for key, value in (args.items() if isinstance(args, dict) else enumerate(args or ()))}


def run_sql(session: SparkSession, text: str, args: Any, keywords: dict[str, Any]) -> DataFrame:
    if not keywords and "${" not in text:
        return _run(session, text, args)
    from .formatting import formatted, with_settings

    if not keywords:
        return _run(session, with_settings(text, session.conf), args)
    with formatted(session, text, keywords) as whole:
        return _run(session, whole, args)


def _load_families() -> None:
    for family in FAMILIES:
        import_module(f"{__name__}.{family}")


def run_statement(session: SparkSession, statement: Statement) -> DataFrame:
    _load_families()
    return Command(session, {}).run(statement)


def _run(session: SparkSession, text: str, args: Any) -> DataFrame:
    start = text.lstrip()[:6].upper()
    if not start.startswith(_QUERY_STARTS) and (not start.startswith("WITH") or "INSERT" in text.upper()):
        _load_families()
    parsed = parse_statement(text)
    parameters = _parameters(args)
    return (
        session._frame(parsed, parameters) if isinstance(parsed, s.Query) else Command(session, parameters).run(parsed)
    )
