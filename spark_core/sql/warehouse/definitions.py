"""What a catalog knows of a database, a table or a view, and its form as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.functions.casts.rules import result_type
from spark_core.planner.parser.tables import Transform

MANAGED, EXTERNAL, VIEW = "MANAGED", "EXTERNAL", "VIEW"
# Spark's keys in a column's metadata.
DECLARED_TYPE, DEFAULT, GENERATED = "__CHAR_VARCHAR_TYPE_STRING", "CURRENT_DEFAULT", "delta.generationExpression"


class Database(NamedTuple):
    location: str
    comment: str = ""
    properties: Mapping[str, str] = {}


class Definition(NamedTuple):
    """The keys of `options` are in lower case. A view has `text`, which reads its `home` database."""

    kind: str = MANAGED
    schema: t.StructType = t.StructType()
    provider: str = ""
    location: str = ""
    options: Mapping[str, str] = {}
    partition_by: Sequence[Transform] = ()
    buckets: int = 0
    bucket_by: Sequence[str] = ()
    sort_by: Sequence[str] = ()
    cluster_by: Sequence[str] = ()
    comment: str | None = None
    properties: Mapping[str, str] = {}
    created: float = 0
    statistics: str = ""
    unlisted: Sequence[str] = ()  # folders of partitions that the table does not read
    text: str = ""
    home: str = ""
    read_names: Sequence[str] = ()

    @property
    def partition_names(self) -> list[str]:
        return [own.column for own in self.partition_by if own.function == "identity"]

    def to_json(self) -> str:
        return json.dumps({**self._asdict(), "schema": self.schema.jsonValue()})

    @classmethod
    def from_json(cls, text: str) -> Definition:
        found: dict[str, Any] = json.loads(text)
        transforms = [Transform(*own) for own in found["partition_by"]]
        return cls(**{**found, "schema": t.StructType.fromJson(found["schema"]), "partition_by": transforms})

    def checked(self) -> Definition:
        """With each column named as the schema spells it, and CHAR and VARCHAR as strings that remember."""
        check_distinct(self.schema.names)
        known = {name.lower(): name for name in self.schema.names}

        def spelled(name: str) -> str:
            if name.lower() not in known:
                message = f"The table has no column {quoted([name])}. It has {', '.join(known.values())}."
                raise AnalysisException(message, "COLUMN_NOT_DEFINED_IN_TABLE")
            return known[name.lower()]

        check_distinct(self.partition_names)
        return self._replace(
            schema=t.StructType(list(map(as_stored, self.schema))),
            partition_by=[own._replace(column=spelled(own.column)) for own in self.partition_by],
            bucket_by=list(map(spelled, self.bucket_by)),
            sort_by=list(map(spelled, self.sort_by)),
            cluster_by=list(map(spelled, self.cluster_by)),
        )


def check_distinct(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise AnalysisException(f"There are two columns named {quoted([name])}.", "COLUMN_ALREADY_EXISTS")
        seen.add(name.lower())


def as_stored(field: t.StructField) -> t.StructField:
    if (kind := result_type(field.dataType, False)) == field.dataType:
        return field
    return t.StructField(
        field.name, kind, field.nullable, {**field.metadata, DECLARED_TYPE: field.dataType.simpleString()}
    )


def declared_type(field: t.StructField) -> t.DataType:
    return t.DataType.fromDDL(field.metadata[DECLARED_TYPE]) if DECLARED_TYPE in field.metadata else field.dataType
