"""`DataFrame.to`: columns, fitted to a schema by name."""

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.errors.places import at, caller
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Output
from spark_core.sqlsettings import SqlSettings

from .. import functions as f
from ..column import Column, expression_of

_FAMILIES = (t.NumericType, t.DatetimeType, t.DayTimeIntervalType, t.YearMonthIntervalType)
_TEXTS = t.StringType | t.CharType | t.VarcharType


def fitted(columns: Sequence[tuple[Output, Column]], schema: t.StructType, settings: SqlSettings) -> list[s.Alias]:
    given = [(t.StructField(o.name, o.attribute.type, o.attribute.nullable, o.metadata), c) for o, c in columns]
    return _Fitter(settings).fields(given, schema)


def _refusal(message: str, condition: str) -> AnalysisException:
    return AnalysisException(at(caller(), message), condition)


def can_store(source: t.DataType, target: t.DataType) -> bool:
    if isinstance(target, _TEXTS) and isinstance(source, t.AtomicType):
        return True
    return source in (target, t.NULL) or any(isinstance(source, own) and isinstance(target, own) for own in _FAMILIES)


class _Fitter:
    def __init__(self, settings: SqlSettings) -> None:
        self._fold = str if settings.case_sensitive else str.lower

    def fields(self, given: Sequence[tuple[t.StructField, Column]], schema: t.StructType) -> list[s.Alias]:
        aliases = []
        for wanted in schema.fields:
            name, matches = wanted.name, [own for own in given if self._fold(own[0].name) == self._fold(wanted.name)]
            if len(matches) > 1:
                raise _refusal(f"Several columns are named `{name}`.", "AMBIGUOUS_COLUMN_OR_FIELD")
            if not matches and not wanted.nullable:
                raise _refusal(f"`{name}` is missing, and may not be null.", "UNRESOLVED_COLUMN.WITH_SUGGESTION")
            field, value = matches[0] if matches else (t.StructField(name, t.NULL), f.lit(None))
            if field.nullable and not wanted.nullable:
                raise _refusal(f"`{name}` may be null, which the schema forbids.", "NULLABLE_COLUMN_OR_FIELD")
            value = self.value(value, field.dataType, wanted.dataType, name, field.nullable)
            aliases.append(s.Alias(expression_of(value), (name,), {**field.metadata, **wanted.metadata}))
        return aliases

    def value(self, value: Column, source: t.DataType, target: t.DataType, name: str, nullable: bool = True) -> Column:
        if source == target:
            return value
        if isinstance(source, t.StructType) and isinstance(target, t.StructType):
            struct = f.struct(*map(Column, self.fields([(own, value[own.name]) for own in source.fields], target)))
            return f.when(value.isNotNull(), struct) if nullable else struct
        if isinstance(source, t.ArrayType) and isinstance(target, t.ArrayType):
            return f.transform(value, lambda item: self.value(item, source.elementType, target.elementType, name))
        if isinstance(source, t.MapType) and isinstance(target, t.MapType):
            keyed = f.transform_keys(value, lambda key, _: self.value(key, source.keyType, target.keyType, name))
            return f.transform_values(keyed, lambda _, item: self.value(item, source.valueType, target.valueType, name))
        if not can_store(source, target):
            message = f"`{name}` is {source.simpleString()}, which does not fit {target.simpleString()}."
            raise _refusal(message, "INVALID_COLUMN_OR_FIELD_DATA_TYPE")
        return value.cast(target)
