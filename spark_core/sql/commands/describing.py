"""Statements that tell of a table or a stored view."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from spark_core.datatypes import StructField
from spark_core.datatypes.notation import quoted_if_needed, sql_name
from spark_core.planner import syntax as s
from spark_core.planner.parser.statements import Describe
from spark_core.planner.parser.tables import Partition
from spark_core.version import __version__

from ..names import Names, Parts
from ..warehouse.definitions import DEFAULT, VIEW, Definition, declared_type
from ..warehouse.stores import Store, as_uri
from .running import Command, runs
from .tables import values_of, verb

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_SECRET = re.compile(r"secret|password|token|access[._-]?key|credential|^url$", re.IGNORECASE)


def _shown(pairs: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(key, "*********(redacted)" if _SECRET.search(key) else own) for key, own in sorted(pairs.items())]


def _in_brackets(items: list[str]) -> str:
    return f"[{', '.join(items)}]" * bool(items)


def _details(store: Store) -> list[tuple[str, str]]:
    own, is_view = store.definition, store.definition.kind == VIEW
    catalog, database, name = ("", "", *store.parts)[-3:]
    found = {
        "Catalog": catalog,
        "Database": database,
        "Table": name,
        "Created Time": own.created and time.strftime("%a %b %d %H:%M:%S %Z %Y", time.localtime(own.created)),
        "Last Access": "UNKNOWN",
        "Created By": f"Spark {__version__}",
        "Type": own.kind,
        "Provider": own.provider,
        "Num Buckets": own.buckets,
        "Bucket Columns": _in_brackets([f"`{name}`" for name in own.bucket_by]),
        "Sort Columns": _in_brackets([f"`{name}`" for name in own.sort_by]),
        "Comment": own.comment,
        "View Text": own.text,
        "View Original Text": own.text,
        "View Schema Mode": is_view and "COMPENSATION",
        "View Catalog and Namespace": is_view and f"{catalog}.{own.home}",
        "View Query Output Columns": _in_brackets([f"`{name}`" for name in own.read_names]),
        "Table Properties": _in_brackets(list(map("=".join, _shown(own.properties)))),
        "Statistics": own.statistics,
        "Location": as_uri(own.location),
        "Storage Properties": _in_brackets(list(map("=".join, _shown(own.options)))),
        "Partition Provider": own.partition_by and not store.keeps_history and "Catalog",
    }
    return [(key, str(value)) for key, value in found.items() if value]


def information(names: Names, parts: Parts) -> str:
    pairs = [("Table", parts[-1]), ("Type", VIEW)] if names.view(parts) else _details(names.store(parts, None, True))
    return "".join(
        f"{key}: {value}\n" for key, value in [*pairs, ("Schema", names.table(parts, None).schema.treeString())]
    )


def _row(field: StructField) -> tuple[str, str, str | None]:
    return field.name, declared_type(field).simpleString(), field.metadata.get("comment")


@runs(Describe)
def _describe(statement: Describe, command: Command) -> DataFrame:
    subject, names = statement.subject, command.names
    if statement.column:
        row = _row(command.frame(s.Select(subject, (s.Name(statement.column),))).schema[0])
        pairs = zip(("col_name", "data_type", "comment"), [own or "NULL" for own in row], strict=True)
        return command.session._local(pairs, "info_name STRING NOT NULL, info_value STRING NOT NULL")
    schema = command.frame(subject).schema
    rows = list(map(_row, schema))
    if isinstance(subject, s.TableName) and isinstance(subject.parts, tuple) and not names.view(subject.parts):
        store = names.store(subject.parts, subject.place, may_be_view=True)
        own = store.definition
        for title, columns in (("Partition", own.partition_names), ("Clustering", own.cluster_by)):
            if columns and len(own.partition_names) == len(own.partition_by):
                rows += [(f"# {title} Information", "", ""), ("# col_name", "data_type", "comment")]
                rows += [_row(schema[name]) for name in columns]
        if len(own.partition_names) < len(own.partition_by):
            rows += [("", "", ""), ("# Partitioning", "", "")]
            rows += [(f"Part {at}", str(key), "") for at, key in enumerate(own.partition_by)]
        if statement.is_extended:
            rows += [("", "", ""), ("# Detailed Table Information", "", ""), *[(*pair, "") for pair in _details(store)]]
        if defaults := [(*_row(field)[:2], field.metadata[DEFAULT]) for field in schema if DEFAULT in field.metadata]:
            rows += [("", "", ""), ("# Column Default Values", "", ""), *defaults]
    return command.session._local(rows, "col_name STRING NOT NULL, data_type STRING NOT NULL, comment STRING")


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _block(title: str, lines: list[str]) -> str:
    return f"{title} (\n  " + ",\n  ".join(lines) + ")" if lines else ""


def _pairs(title: str, pairs: Mapping[str, str]) -> str:
    return _block(title, [" = ".join(map(_literal, pair)) for pair in _shown(pairs)])


def _column_sql(field: StructField, own: Definition) -> str:
    words = [quoted_if_needed(field.name)]
    if own.kind != VIEW:
        words += [sql_name(declared_type(field)), *["NOT NULL"] * (not field.nullable)]
        words += ["DEFAULT", field.metadata[DEFAULT]] if DEFAULT in field.metadata else []
    return " ".join(words + (["COMMENT", _literal(field.metadata["comment"])] if "comment" in field.metadata else []))


@verb("show create", takes_views=True)
def _show_create(command: Command, store: Store) -> DataFrame:
    own, is_view = store.definition, store.definition.kind == VIEW
    name = ".".join(map(quoted_if_needed, store.parts[is_view:]))
    keys = [str(key._replace(column=quoted_if_needed(key.column))) for key in own.partition_by]
    columns = {"CLUSTERED BY": own.bucket_by, "SORTED BY": own.sort_by, "CLUSTER BY": own.cluster_by}
    lines = [
        _block(f"CREATE {'VIEW' if is_view else 'TABLE'} {name}", [_column_sql(field, own) for field in own.schema]),
        own.provider and f"USING {own.provider}",
        _pairs("OPTIONS", own.options),
        f"PARTITIONED BY ({', '.join(keys)})" if keys else "",
        *[f"{title} ({', '.join(map(quoted_if_needed, names))})" for title, names in columns.items() if names],
        f"INTO {own.buckets} BUCKETS" if own.buckets else "",
        f"COMMENT {_literal(own.comment)}" if own.comment else "",
        f"LOCATION {_literal(as_uri(own.location))}" if own.kind == "EXTERNAL" else "",
        _pairs("TBLPROPERTIES", own.properties),
        own.text and f"WITH SCHEMA COMPENSATION\nAS {own.text}",
    ]
    return command.session._local([("".join(f"{line}\n" for line in lines if line),)], "createtab_stmt STRING NOT NULL")


@verb("show properties", takes_views=True)
def _show_properties(command: Command, store: Store, key: str | None = None) -> DataFrame:
    own = store.definition
    pairs = _shown({**own.properties, **{f"option.{name}": value for name, value in own.options.items()}})
    if key is not None:
        pairs = [(key, dict(pairs).get(key, f"Table {'.'.join(store.parts)} does not have property: {key}"))]
    return command.session._local(pairs, "key STRING NOT NULL, value STRING NOT NULL")


@verb("show partitions")
def _show_partitions(command: Command, store: Store, partition: Partition) -> DataFrame:
    found = store.partitions(values_of(partition, command))
    return command.session._local([(own,) for own in found], "partition STRING NOT NULL")
