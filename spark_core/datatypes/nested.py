"""The types that hold others: arrays, maps, structs and user-defined types."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, overload

from spark_core.errors import (
    PySparkAssertionError,
    PySparkIndexError,
    PySparkKeyError,
    PySparkNotImplementedError,
    PySparkTypeError,
    PySparkValueError,
)

from .base import DataType
from .row import Row, named_row


def _not_a_type(role: str, given: object) -> PySparkAssertionError:
    hint = f" Write {given.__name__}(), with the brackets." if isinstance(given, type) else ""
    return PySparkAssertionError(f"{role} must be a DataType, not {given!r}.{hint}")


def _nullable(kind: DataType) -> DataType:
    return kind.toNullable() if isinstance(kind, ArrayType | MapType | StructType) else kind


def _from_json(value: Any, path: str = "", collations: dict[str, str] | None = None) -> Any:
    from .notation import type_from_json

    return type_from_json(value, path, collations)


class ArrayType(DataType):
    """Lists whose items are of one type."""

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        if not isinstance(elementType, DataType):
            raise _not_a_type("elementType", elementType)
        self.elementType, self.containsNull = elementType, containsNull

    def __hash__(self) -> int:
        return hash(self.elementType) + 1

    def __repr__(self) -> str:
        return f"ArrayType({self.elementType!r}, {self.containsNull})"

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def toNullable(self) -> ArrayType:
        return ArrayType(_nullable(self.elementType))

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "array", "elementType": self.elementType.jsonValue(), "containsNull": self.containsNull}

    @classmethod
    def fromJson(
        cls, json: dict[str, Any], fieldPath: str = "", collationsMap: dict[str, str] | None = None
    ) -> ArrayType:
        return _from_json(json | {"type": "array"}, fieldPath, collationsMap)

    def needConversion(self) -> bool:
        return self.elementType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return list(map(self.elementType.toInternal, obj)) if obj and self.needConversion() else obj

    def fromInternal(self, obj: Any) -> Any:
        return list(map(self.elementType.fromInternal, obj)) if obj and self.needConversion() else obj


class MapType(DataType):
    """Dicts. A key is never null."""

    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        for role, given in (("keyType", keyType), ("valueType", valueType)):
            if not isinstance(given, DataType):
                raise _not_a_type(role, given)
        self.keyType, self.valueType, self.valueContainsNull = keyType, valueType, valueContainsNull

    def __hash__(self) -> int:
        return hash((self.keyType, self.valueType))

    def __repr__(self) -> str:
        return f"MapType({self.keyType!r}, {self.valueType!r}, {self.valueContainsNull})"

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def toNullable(self) -> MapType:
        return MapType(_nullable(self.keyType), _nullable(self.valueType))

    def jsonValue(self) -> dict[str, Any]:
        return {
            "type": "map",
            "keyType": self.keyType.jsonValue(),
            "valueType": self.valueType.jsonValue(),
            "valueContainsNull": self.valueContainsNull,
        }

    @classmethod
    def fromJson(
        cls, json: dict[str, Any], fieldPath: str = "", collationsMap: dict[str, str] | None = None
    ) -> MapType:
        return _from_json(json | {"type": "map"}, fieldPath, collationsMap)

    def needConversion(self) -> bool:
        return self.keyType.needConversion() or self.valueType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return obj and {self.keyType.toInternal(key): self.valueType.toInternal(item) for key, item in obj.items()}

    def fromInternal(self, obj: Any) -> Any:
        return obj and {self.keyType.fromInternal(key): self.valueType.fromInternal(item) for key, item in obj.items()}


class StructField(DataType):
    """One column of a schema, or one field of a struct."""

    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        if not isinstance(dataType, DataType):
            raise _not_a_type("dataType", dataType)
        if not isinstance(name, str):
            raise PySparkAssertionError(f"The name of a field must be a str, not {name!r}.")
        self.name, self.dataType, self.nullable, self.metadata = name, dataType, nullable, metadata or {}

    def __hash__(self) -> int:
        return hash((self.name, self.dataType))

    def __repr__(self) -> str:
        return f"StructField('{self.name}', {self.dataType!r}, {self.nullable})"

    def typeName(self) -> str:  # type: ignore[override]
        raise PySparkTypeError("A field has no type name: ask its dataType.", "INVALID_TYPENAME_CALL")

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> dict[str, Any]:
        from .notation import field_to_json

        return field_to_json(self)

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructField:
        return _from_json({"type": "struct", "fields": [json]}).fields[0]

    def needConversion(self) -> bool:
        return self.dataType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return self.dataType.toInternal(obj)

    def fromInternal(self, obj: Any) -> Any:
        return self.dataType.fromInternal(obj)


class StructType(DataType):
    """Named fields in order: a schema, or the type of a `Row`."""

    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = fields or []
        self.names = [field.name for field in self.fields]

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, StructType) and self.fields == other.fields)

    def __hash__(self) -> int:
        # Fields may be changed in place, so the hash is not kept, and must be cheap for thousands of them.
        return hash((len(self.fields), *self.fields[:2], *self.fields[-1:]))

    def __repr__(self) -> str:
        return f"StructType([{', '.join(map(repr, self.fields))}])"

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    @overload
    def __getitem__(self, key: str | int) -> StructField: ...
    @overload
    def __getitem__(self, key: slice) -> StructType: ...
    def __getitem__(self, key: str | int | slice) -> StructField | StructType:
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, int):
            if not -len(self.fields) <= key < len(self.fields):
                raise PySparkIndexError(f"There is no field {key} among {len(self.fields)}.", "INDEX_OUT_OF_RANGE")
            return self.fields[key]
        if not isinstance(key, str):
            raise PySparkTypeError(f"A field is picked by name, position or slice, not {key!r}.", "NOT_EXPECTED_TYPE")
        for field in self.fields:
            if field.name == key:
                return field
        raise PySparkKeyError(f"There is no field {key!r} among {self.names}.", "KEY_NOT_EXISTS")

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> StructType:
        """Appends a field to this very struct, and returns the struct."""
        if not isinstance(field, StructField):
            if data_type is None:
                raise PySparkValueError(f"The field {field!r} needs a data_type.", "ARGUMENT_REQUIRED")
            kind = _from_json(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, kind, nullable, metadata)
        self.fields.append(field)
        self.names.append(field.name)
        return self

    def fieldNames(self) -> list[str]:
        return list(self.names)

    def simpleString(self) -> str:
        return f"struct<{','.join([field.simpleString() for field in self.fields])}>"

    def toNullable(self) -> StructType:
        """A copy in which every field, item and value may be null."""
        return StructType([StructField(f.name, _nullable(f.dataType), True, f.metadata) for f in self.fields])

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "struct", "fields": [field.jsonValue() for field in self.fields]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructType:
        return _from_json(json | {"type": "struct"})

    def treeString(self, maxDepth: int = 2**31 - 1) -> str:
        """What `printSchema` prints."""
        from .notation import tree_lines

        return "".join(["root\n", *tree_lines(self, " |", maxDepth if maxDepth > 0 else 2**31 - 1)])

    def toDDL(self) -> str:
        """The fields as `CREATE TABLE` lists them."""
        from .notation import field_sql

        return ",".join([field_sql(field, " ") for field in self.fields])

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> Any:
        if obj is None:
            return None
        if not isinstance(obj, tuple | list):
            if not isinstance(obj, dict) and not hasattr(obj, "__dict__"):
                raise PySparkValueError(f"{obj!r} has no fields to fill a struct.", "UNEXPECTED_TUPLE_WITH_STRUCT")
            obj = map((obj if isinstance(obj, dict) else vars(obj)).get, self.names)
        return tuple([field.toInternal(value) for field, value in zip(self.fields, obj, strict=False)])

    def fromInternal(self, obj: Any) -> Any:
        if obj is None or isinstance(obj, Row):
            return obj
        return named_row(self.names, tuple([f.fromInternal(value) for f, value in zip(self.fields, obj, strict=False)]))


class UserDefinedType(DataType):
    """A Python class that is stored as `sqlType()`. The class names its type in the attribute `__UDT__`."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def _lacks(cls, method: str) -> PySparkNotImplementedError:
        return PySparkNotImplementedError(f"{cls.__name__} must define {method}().", "NOT_IMPLEMENTED")

    @classmethod
    def sqlType(cls) -> DataType:
        raise cls._lacks("sqlType")

    @classmethod
    def module(cls) -> str:
        raise cls._lacks("module")

    @classmethod
    def scalaUDT(cls) -> str:
        return ""

    def serialize(self, obj: Any) -> Any:
        raise self._lacks("serialize")

    def deserialize(self, datum: Any) -> Any:
        raise self._lacks("deserialize")

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> Any:
        return None if obj is None else self.sqlType().toInternal(self.serialize(obj))

    def fromInternal(self, obj: Any) -> Any:
        return None if obj is None else self.deserialize(self.sqlType().fromInternal(obj))

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> dict[str, Any]:
        from .notation import user_type_to_json

        return user_type_to_json(self)

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> UserDefinedType:
        from .notation import user_type_from_json

        return user_type_from_json(json)
