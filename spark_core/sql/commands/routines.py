"""Functions written in SQL. A call is replaced by the body, so it costs what the body does."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.errors import PySparkNotImplementedError
from spark_core.errors.places import Place, at
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, mistake
from spark_core.planner.analyzer.expressions import resolve
from spark_core.planner.analyzer.scopes import Scope, quoted
from spark_core.planner.analyzer.stars import resolved
from spark_core.planner.functions.casts import cast
from spark_core.planner.functions.registry import Call, Function
from spark_core.planner.parser import statements as st
from spark_core.planner.terms import Attribute, Term

from ..names import Names, Overlay, Parts
from .running import Command, runs
from .settings import variable_key


class _WithArguments(Overlay):
    def __init__(self, analysis: Analysis, arguments: dict[str, Term]) -> None:
        super().__init__(analysis.catalog)
        self._arguments = arguments

    def variable(self, parts: Parts) -> Term | None:
        return self._arguments.get(parts[-1].lower()) or super().variable(parts)


class _Routine:
    def __init__(self, definition: st.CreateFunction, names: Names) -> None:
        self._definition, self._analysis, self._name = definition, names.analysis(), definition.name.parts[-1]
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
    if not statement.is_temporary:
        raise PySparkNotImplementedError(at(place, "Stored functions are not built. CREATE TEMPORARY FUNCTION works."))
    if (name in names.functions or name in names.table_functions) and not statement.replaces:
        if statement.if_not_exists:
            return
        raise mistake(place, f"There is a function {quoted([name])} already.", "ROUTINE_ALREADY_EXISTS")
    routine = _Routine(statement, names)
    samples = [Attribute(own.name, own.type) for own in statement.parameters]  # to find the body's mistakes now
    if isinstance(statement.body, s.Query):
        routine.table(s.Call(name, tuple([s.Resolved(own, own.name) for own in samples]), place), names.analysis())
        names.table_functions[name] = routine.table
    else:
        routine.value(Call(name, samples, names.settings, place))
        names.functions[name] = Function(routine.value)


@runs(st.DropTemporary)
def _drop(statement: st.DropTemporary, command: Command) -> None:
    names, name = command.names, statement.name
    if statement.what == "variable":
        if not statement.if_exists or names.variable(name.parts):
            del names.variables[variable_key(name, command)]
        return
    key = name.parts[-1].lower()
    if not any([names.functions.pop(key, None), names.table_functions.pop(key, None), statement.if_exists]):
        raise mistake(name.place, f"There is no temporary function {quoted(name.parts)}.", "ROUTINE_NOT_FOUND")
