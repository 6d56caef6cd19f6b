"""CSV, JSON and XML whose records are the rows of an RDD or a DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels.json_records import records_in
from spark_core.columnar import Batch, unpack
from spark_core.datatypes.shapes import present
from spark_core.execution.batch_functions import BatchFunction
from spark_core.execution.pipeline import Scope
from spark_core.planner import plans as p
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.tables import attributes_of
from spark_core.planner.functions.records import csv_values
from spark_core.planner.functions.records.options import Options
from spark_core.planner.functions.registry import Call
from spark_core.planner.queries import Query
from spark_core.planner.terms import Literal, Term

from . import csv, json
from .malformed import Conversion
from .records import survey


def _texts(batches: Iterator[Batch]) -> Iterator[Batch]:
    return (present(batch.field(0)) for batch in batches)


def _json_records(batches: Iterator[Batch]) -> Iterator[Batch]:
    return (records_in(texts, False) for texts in _texts(batches))


def _csv_records(dialect: Any, fields: list[int], batches: Iterator[Batch]) -> Iterator[Batch]:
    return (dialect.fields_of(texts, fields) for texts in _texts(batches))


class _Parse(BatchFunction):
    needs_worker = False

    def __init__(self, label: str, records: Callable[[Iterator[Batch]], Iterator[Batch]], convert: Conversion) -> None:
        self.label, self._records, self._convert, self.shape = label, records, convert, convert.shape

    def apply(self, batches: Iterator[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        return (self._convert(batch, (), None, scope) for batch in self._records(batches))


def _parsed(texts: Relation, schema: t.StructType, function: BatchFunction) -> Relation:
    columns = attributes_of(schema)
    return Relation.of(p.MapBatches(texts.plan, function, tuple(texts.attributes), columns), columns, schema)


def json_relation(
    texts: Relation, schema: t.StructType | None, options: Options, run: Callable[[Relation], Query]
) -> Relation:
    if schema is None:
        schema = json.schema_of(
            survey(run(texts).rows().node, lambda own: json.summarize(options, _json_records(own))), options
        )
    schema = schema.toNullable()
    return _parsed(texts, schema, _Parse("json", _json_records, json.conversion(schema, options)))


def csv_relation(
    texts: Relation, schema: t.StructType | None, options: Options, run: Callable[[Relation], Query]
) -> Relation:
    call, (text,), dialect = Call("csv", (), options.settings), texts.attributes, csv_values.dialect_of(options)

    def keeping(relation: Relation, name: str, value: str, given: Term = text) -> Relation:
        return relation.over(p.Filter(relation.plan, (call.to("not", call.to(name, given, Literal(value, t.STRING))),)))

    texts = keeping(texts, "=", "", call.to("trim", text))
    texts = keeping(texts, "startswith", options.text("comment")) if options.has("comment") else texts
    first = [dialect.fields_of(own, ()) for own in _texts(iter(run(texts.over(p.Limit(texts.plan, 1))).collect()))]
    if first and options.flag("header"):  # as in Spark, each line that equals the header goes
        texts = keeping(texts, "=", unpack(first[0].field(0))[0])
    if schema is None:
        fields = csv_values.all_fields(dialect, first[0])[0] if first else []
        schema = csv.schema_of(
            fields, options, lambda seen_in: survey(run(texts).rows().node, lambda own: seen_in(_texts(own)))
        )
    positions, convert = csv.conversion(schema := schema.toNullable(), schema, options)
    return _parsed(texts, schema, _Parse("csv", partial(_csv_records, dialect, positions), convert))


def xml_relation(
    texts: Relation, schema: t.StructType | None, options: Options, run: Callable[[Relation], Query]
) -> Relation:
    from . import xml

    if schema is None:
        schema = xml.schema_of(survey(run(texts).rows().node, partial(xml.summarize_texts, options)), options)
    return _parsed(texts, schema.toNullable(), xml.Parse(options, schema.toNullable()))
