"""Functions written in SQL. A call is replaced by the body, so it costs what the body does."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.datatypes.notation import sql_name
from spark_core.errors.places import Place
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, mistake
from spark_core.planner.analyzer.expressions import resolve
from spark_core.planner.analyzer.scopes import Scope, quoted
from spark_core.planner.analyzer.stars import resolved
from spark_core.planner.functions.casts import cast
from spark_core.planner.functions.registry import Call, Function, as_written
from spark_core.planner.parser import statements as st
from spark_core.planner.terms import Attribute, Term

from ..dataframe import DataFrame
from ..names import Names, Overlay, Parts, TableFunction
from ..warehouse import CATALOG
from ..warehouse.views import Recording
from .running import Command, runs
from .settings import variable_key


class _WithArguments(Overlay):
    def __init__(self, analysis: Analysis, arguments: dict[str, Term]) -> None:
        super().__init__(analysis.catalog)
        self._arguments = arguments

    def variable(self, parts: Parts) -> Term | None:
        return self._arguments.get(parts[-1].lower()) or super().variable(parts)


class _Routine:
    def __init__(self, definition: st.CreateFunction, names: Names, home: Parts = ()) -> None:
        self._definition, self._name = definition, definition.name.parts[-1]
        self._analysis = names.analysis().but(catalog=Recording(names, home))
        self._is_being_read = False

    def _arguments(self, given: Sequence[Term], named: dict[str, Term], place: Place) -> dict[str, Term]:
        parameters, arguments = self._definition.parameters, {}
        for position, own in enumerate(parameters):
            value = given[position] if position < len(given) else named.pop(own.name.lower(), None)
            if value is None and own.default is None:
                raise mistake(place, f"{self._name} needs `{own.name}`.", "REQUIRED_PARAMETER_NOT_FOUND")
            value = value or resolve(own.default or s.Value(None, t.NULL), Scope(self._analysis, ()))
            arguments[own.name.lower()] = cast(value, own.type, self._analysis.settings, place)
        if len(given) > len(parameters) or named:
            message = f"{self._name} takes ({', '.join(own.name for own in parameters)})."
            raise mistake(
                place, message, "UNRECOGNIZED_PARAMETER_NAME" if named else "WRONG_NUM_ARGS.WITHOUT_SUGGESTION"
            )
        return arguments

    def value(self, call: Call) -> Term:
        body, result = self._definition.body, self._definition.result
        assert isinstance(body, s.Expression)
        if self._is_being_read:
            raise call.error(f"{self._name} calls itself.", "USER_DEFINED_FUNCTIONS.CYCLIC_FUNCTION_REFERENCE")
        arguments = self._arguments(call.arguments, call.named, call.place)
        self._is_being_read = True
        try:
            term = resolve(body, Scope(self._analysis, (), arguments))
        finally:
            self._is_being_read = False
        return cast(term, result, call.settings, call.place) if result else term

    def table(self, call: s.Call, analysis: Analysis) -> Relation:
        scope, body, result = Scope(analysis, ()), self._definition.body, self._definition.result
        assert isinstance(body, s.Query)
        named = {name.lower(): resolve(value, scope) for name, value in call.named}
        arguments = self._arguments([resolve(own, scope) for own in call.arguments], named, call.place)
        inner = self._analysis.but(catalog=_WithArguments(self._analysis, arguments))
        if not isinstance(result, t.StructType):
            return inner.relation(body)
        rows = inner.relation(s.Aliased(body, None, tuple(result.names), call.place))
        pairs = zip(rows.columns, result.fields, strict=True)
        items = [s.Alias(s.Cast(resolved(own), field.dataType), (field.name,)) for own, field in pairs]
        return inner.relation(s.Select(s.Analyzed(rows), tuple(items)))


@runs(st.CreateFunction)
def _create_function(statement: st.CreateFunction, command: Command) -> None:
    names, name, place = command.names, statement.name.parts[-1].lower(), statement.name.place
    _, database, _ = names.located(statement.name.parts)
    if statement.is_temporary:
        exists = name in names.functions or name in names.table_functions
    else:
        names.check_database(names.catalog_named(CATALOG), database, place)
        exists = bool(names.stored_function(f"{database}.{name}"))
    if exists and not statement.replaces:
        if statement.if_not_exists:
            return
        raise mistake(place, f"There is a function {quoted([name])} already.", "ROUTINE_ALREADY_EXISTS")
    routine = _Routine(statement, names)
    samples = [Attribute(own.name, own.type) for own in statement.parameters]  # to find the body's mistakes now
    if isinstance(statement.body, s.Query):
        routine.table(s.Call(name, tuple([s.Resolved(own, own.name) for own in samples]), place), names.analysis())
    else:
        routine.value(Call(name, samples, names.settings, place))
    if not statement.is_temporary:
        names.registry.put("function", database, name, statement.text)
    elif isinstance(statement.body, s.Query):
        names.table_functions[name] = routine.table
    else:
        names.functions[name] = Function(routine.value)


def _definition_in(text: str) -> st.CreateFunction:
    definition = st.parse_statement(text)
    assert isinstance(definition, st.CreateFunction)
    return definition


def stored_routine(name: str, text: str, names: Names) -> Function | TableFunction:
    if (name, text) not in names.stored_routines:
        routine = _Routine(definition := _definition_in(text), names, tuple(name.split(".")[:-1]))
        scalar = Function(routine.value, lambda _, arguments: as_written(name, arguments))
        names.stored_routines[name, text] = routine.table if isinstance(definition.body, s.Query) else scalar
    return names.stored_routines[name, text]


@runs(st.DescribeFunction)
def _describe(statement: st.DescribeFunction, command: Command) -> DataFrame:
    name = ".".join(statement.name.parts).lower()
    if not (stored := command.names.stored_function(name)):
        lines = [f"Function: {command.session.catalog.getFunction(name).name}"]
    else:
        own = _definition_in(stored[1])
        inputs = "\n          ".join(f"{one.name} {sql_name(one.type)}" for one in own.parameters) or "()"
        lines = [f"Function: {stored[0]}", f"Type:     {'TABLE' if isinstance(own.body, s.Query) else 'SCALAR'}"]
        lines += [*f"Input:    {inputs}".splitlines(), *([f"Returns:  {sql_name(own.result)}"] if own.result else ())]
    return command.session._local([(line,) for line in lines], "function_desc STRING NOT NULL")


@runs(st.DropNamed)
def _drop(statement: st.DropNamed, command: Command) -> None:
    names, name = command.names, statement.name
    if statement.what == "variable":
        if not statement.if_exists or names.variable(name.parts):
            del names.variables[variable_key(name, command)]
        return
    key, found = name.parts[-1].lower(), False
    if statement.is_temporary:
        found = any([names.functions.pop(key, None), names.table_functions.pop(key, None)])
    elif stored := names.stored_function(".".join(name.parts).lower()):
        names.registry.delete("function", *stored[0].split(".")[1:])
        found = True
    if not (found or statement.if_exists):
        kind = "temporary" if statement.is_temporary else "stored"
        raise mistake(name.place, f"There is no {kind} function {quoted(name.parts)}.", "ROUTINE_NOT_FOUND")
