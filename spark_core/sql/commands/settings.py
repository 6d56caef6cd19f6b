"""Statements about a session's settings and variables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from spark_core import datatypes as t
from spark_core.datatypes.shapes import first_stored
from spark_core.errors import SparkNoSuchElementException, SparkRuntimeException
from spark_core.planner import syntax as s
from spark_core.planner.analyzer.context import mistake
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.parser import statements as st
from spark_core.planner.terms import Literal
from spark_core.sqlsettings import SqlSettings

from ..names import session_name
from .running import Command, runs

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_PAIRS = "key STRING NOT NULL, value STRING NOT NULL"


@runs(st.Set)
def _set(statement: st.Set, command: Command) -> DataFrame:
    session, key = command.session, statement.key and statement.key.removeprefix("hivevar:")
    if key is None:
        return session._local(sorted(session.conf.getAll.items()), _PAIRS)
    if statement.value is not None:
        session.conf.set(key, statement.value)
    try:
        return session._local([(key, session.conf.get(key))], _PAIRS)
    except SparkNoSuchElementException:
        return session._local([(key, "<undefined>")], _PAIRS)


@runs(st.Reset)
def _reset(statement: st.Reset, command: Command) -> None:
    conf, first = command.session.conf, command.session._first_pairs
    conf._update({key: first.get(key) for key in ([statement.key] if statement.key else {**conf.getAll, **first})})


@runs(st.SetTimeZone)
def _set_time_zone(statement: st.SetTimeZone, command: Command) -> DataFrame:
    zone: Any = (
        command.frame(s.Select(None, (statement.zone,))).collect()[0][0]
        if statement.zone
        else SqlSettings({}).time_zone
    )
    if hasattr(zone, "total_seconds"):
        minutes, seconds = divmod(abs(int(zone.total_seconds())), 60)
        zone = f"{'-' if zone.days < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
    return _set(st.Set("spark.sql.session.timeZone", str(zone)), command)


@runs(st.Use)
def _use(statement: st.Use, command: Command) -> None:
    command.names.use(statement.database.parts, statement.database.place)


def _values(rows: DataFrame, kinds: list[t.DataType]) -> list[Literal]:
    cast = rows.select([column.cast(kind) for (_, column), kind in zip(rows._outputs(), kinds, strict=True)])
    batches = cast.limit(2)._query().collect()
    if sum(map(len, batches)) > 1:
        raise SparkRuntimeException("A query that sets variables gives at most one row.", "ROW_SUBQUERY_TOO_MANY_ROWS")
    return [
        Literal(first_stored(batches[0].field(at), kind) if batches else None, kind) for at, kind in enumerate(kinds)
    ]


@runs(st.Declare)
def _declare(statement: st.Declare, command: Command) -> None:
    rows = command.frame(s.Select(None, (statement.default or s.Value(None, t.NULL),)))
    (value,) = _values(rows, [statement.type or rows.schema[0].dataType])
    for name in statement.names:
        if command.names.variable(name.parts) and not statement.replaces:
            raise mistake(name.place, f"There is a variable {quoted(name.parts)} already.", "VARIABLE_ALREADY_EXISTS")
        command.names.variables[name.parts[-1].lower()] = value


def variable_key(name: st.Named, command: Command) -> str:
    if (key := session_name(name.parts)) is None or key not in command.names.variables:
        raise mistake(
            name.place, f"There is no variable {quoted(name.parts)}. DECLARE makes one.", "UNRESOLVED_VARIABLE"
        )
    return key


@runs(st.SetVariables)
def _set_variables(statement: st.SetVariables, command: Command) -> None:
    keys, rows = [variable_key(name, command) for name in statement.names], command.frame(statement.values)
    if len(keys) != len(rows.columns):
        message = f"There are {len(keys)} variables, and {len(rows.columns)} values."
        raise mistake(statement.names[0].place, message, "ASSIGNMENT_ARITY_MISMATCH")
    variables = command.names.variables
    variables.update(zip(keys, _values(rows, [variables[key].type for key in keys]), strict=True))


@runs(st.Execute)
def _execute(statement: st.Execute, command: Command) -> DataFrame | None:
    given = command.frame(s.Select(None, (statement.text, *statement.arguments)))
    text, *values = _values(given, [own.dataType for own in given.schema])
    if text.value is None or not isinstance(text.type, t.StringType):
        problem = "NULL_QUERY_STRING" if text.value is None else "INVALID_EXPR_TYPE_FOR_QUERY"
        raise mistake(None, "EXECUTE IMMEDIATE takes a string that is not null.", f"{problem}_EXECUTE_IMMEDIATE")
    parameters: dict[str | int, s.Expression] = {}
    for position, (name, value) in enumerate(zip(given.columns[1:], values, strict=True)):
        parameters[position] = parameters[name] = s.Value(value.value, value.type)
    inner, parsed = Command(command.session, parameters), st.parse_statement(text.value)
    if not statement.targets:
        return inner.frame(parsed) if isinstance(parsed, s.Query) else inner.run(parsed)
    if not isinstance(parsed, s.Query):
        raise mistake(statement.targets[0].place, "INTO needs a query.", "INVALID_STATEMENT_FOR_EXECUTE_INTO")
    return inner.run(st.SetVariables(statement.targets, parsed))
