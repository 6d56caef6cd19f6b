"""XML files: a record for each element of the name `rowTag`, at any depth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import islice
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, pack, struct_of, unpack, widen
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.execution.batch_functions import BatchFunction
from spark_core.execution.pipeline import Scope
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Input, ListOf, Struct
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.documents import xml_trees
from spark_core.planner.functions.documents.xml_flat import RecordReader
from spark_core.planner.functions.documents.xml_records import as_xml, converted
from spark_core.planner.functions.documents.xml_values import OPTION_NAMES
from spark_core.planner.functions.documents.xml_values import Options as TreeOptions
from spark_core.planner.functions.kinds import mode_of
from spark_core.planner.functions.leaves import with_leaf_types
from spark_core.planner.functions.nested import struct_of_terms
from spark_core.planner.functions.records.options import Options
from spark_core.planner.functions.registry import Call
from spark_core.planner.terms import Attribute
from spark_core.planner.values import as_optional
from spark_core.sources.listing import TableFile
from spark_core.sqlsettings import SqlSettings

from .characters import Characters, unreadable
from .encoders import Encoder, LineEncoder
from .malformed import check_corrupt_column, option_for
from .records import Reader, RecordTable
from .xml_elements import records_in

_ROWS_AT_A_TIME = 4096
_DECLARATION = 'version="1.0" encoding="UTF-8" standalone="yes"'


def _tree_options(options: Options) -> TreeOptions:
    if not options.text("rowTag"):
        raise AnalysisException("XML needs the option rowTag, the name of a record's element.", "XML_ROW_TAG_MISSING")
    for name, *values in (("rowValidationXSDPath", ""), ("singleVariantColumn", "")):
        options.require(name, *values)
    given = {name: options.pairs[name] for name in OPTION_NAMES if name in options.pairs}
    return TreeOptions(mode_of(options.settings, True), **given | {"columnnameofcorruptrecord": options.corrupt_name})


class _Elements(Reader):
    def __init__(self, options: Options) -> None:
        self.options, self.tree_options, self._characters = options, _tree_options(options), Characters(options)

    def elements(self, file: TableFile, scope: Scope, reader: RecordReader | None = None) -> Iterator[Any]:
        scope.require_worker()
        with self._characters.open(file.path) as opened:
            encoding = "utf-8" if self.options.has("encoding", "charset") else None
            ignores_prefixes = self.options.flag("ignoreNamespace")
            yield from records_in(opened, self.tree_options.rowtag, file.path, encoding, reader, ignores_prefixes)

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        """The file's type, as one row."""
        kinds = {xml_trees.outline(own, self.tree_options) for own in self.elements(file, scope)}
        yield pack([_merged([xml_trees.type_of(own, self.tree_options) for own in kinds], self.tree_options)])


def _merged(kinds: Iterable[t.DataType], options: TreeOptions) -> t.DataType:
    return reduce(partial(xml_trees.merged, options=options), [t.NULL, *kinds])


def _summarize(options: TreeOptions, batches: Iterable[Batch]) -> t.DataType:
    return _merged([kind for batch in batches for kind in unpack(batch)], options)


class _Rows(_Elements):
    def __init__(self, options: Options, wanted: t.StructType, files: Sequence[TableFile] = ()) -> None:
        super().__init__(options)
        is_expected = options.has("mode") or options.corrupt_name in wanted.names or not files
        self._files, self._unproven = files, {} if is_expected else {own.name: own for own in wanted.fields}
        texts = with_leaf_types(wanted, lambda _: t.STRING)
        self._record = RecordReader(wanted, self.tree_options)
        self._shape = struct_of(tuple([optional(shape_for(own.dataType)) for own in texts.fields]))  # type: ignore[attr-defined]
        given = Attribute("texts", texts, False)
        row = options.through(
            Input(0, self._shape), given, lambda call: converted(call, given, wanted, self.tree_options)
        )
        columns = Struct(tuple([as_optional(field(row, at)) for at in range(len(wanted))]))
        self._convert = Compiled(ListOf((columns,)), self._shape)

    def _check_some_value_parses(self, problem: xml_trees.BadFieldError, place: str, scope: Scope) -> None:
        alone = RecordReader(t.StructType([own := self._unproven[problem.name]]), self.tree_options)
        records = (alone(record) for file in self._files for record in self.elements(file, scope))
        if not any(row[0] is not None and not bad for row, bad in records):
            advice = f"Set {option_for(own.dataType)}; or set mode to PERMISSIVE to get nulls."
            raise unreadable(place, f"no value of {own.name} is a {own.dataType.simpleString()}: {problem}. {advice}")
        self._unproven.pop(own.name, None)

    def _rows(self, records: Iterable[Any], place: str, scope: Scope) -> Iterator[tuple[Any, ...]]:
        for number, element in enumerate(records, 1):
            row, problem = (element, None) if isinstance(element, tuple) else self._record(element)
            if isinstance(problem, xml_trees.BadFieldError) and problem.name in self._unproven:
                self._check_some_value_parses(problem, f"{place}, record {number}", scope)
            if problem and self.options.mode == "FAILFAST":
                raise unreadable(f"{place}, record {number}", f"{problem}, and the mode is FAILFAST.")
            if not (problem and self.options.mode == "DROPMALFORMED"):
                yield row

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        return self.texts(self.elements(file, scope, self._record), file.path, scope)

    def texts(self, records: Iterable[Any], place: str, scope: Scope) -> Iterator[Batch]:
        rows = self._rows(records, place, scope)
        while some := list(islice(rows, min(_ROWS_AT_A_TIME, scope.batch_rows))):
            yield widen(pack(some), self._shape)

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        return self._convert(batch)


class Parse(BatchFunction):
    """For records that are the rows of a column."""

    label = "read XML"

    def __init__(self, options: Options, wanted: t.StructType) -> None:
        self._rows = _Rows(options, wanted)
        self.shape = struct_of(tuple([optional(shape_for(own.dataType)) for own in wanted.fields]))

    def apply(self, batches: Iterator[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        records = (text for batch in batches for text in unpack(batch.field(0)))
        for texts in self._rows.texts(records, f"Partition {partition}", scope):
            yield widen(self._rows.convert(texts, (), scope), self.shape)


def summarize_texts(options: Options, batches: Iterable[Batch]) -> t.DataType:
    tree_options = _tree_options(options)

    def kind_of(text: str) -> t.DataType:
        try:
            return xml_trees.infer(text, tree_options)
        except ValueError:
            return t.StructType([t.StructField(options.corrupt_name, t.STRING)])

    return _merged([kind_of(text) for batch in batches for text in unpack(batch.field(0))], tree_options)


def schema_of(kinds: Iterable[t.DataType], options: Options) -> t.StructType:
    infers = options.flag("inferSchema", True)
    kind = _merged(kinds, _tree_options(options))
    kind = with_leaf_types(kind, lambda leaf: leaf if infers and leaf is not t.NULL else t.STRING)
    return kind if isinstance(kind, t.StructType) else t.StructType([])


class XmlTable(RecordTable):
    format = "xml"

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
    ) -> None:
        self._options = Options(options, settings)
        self._elements = _Elements(self._options)
        super().__init__(paths, options, schema, settings)
        check_corrupt_column(self.schema, self._options)
        if self._options.text("wildcardColName", "xs_any") in self.schema.names:
            raise PySparkNotImplementedError("XML's wildcard column is not built.")

    def can_split(self, file: TableFile) -> bool:
        return False

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        summarize = partial(_summarize, self._elements.tree_options)
        return schema_of(self.survey(self._elements, summarize), self._options) if files else None

    def reader(self, columns: Sequence[int]) -> Reader:
        return _Rows(self._options, t.StructType([self.schema.fields[own] for own in columns]), self.listed)


open_table = XmlTable


def encoder(relation: Relation, options: Options) -> Encoder:
    tree_options, root = _tree_options(options), options.text("rootTag", "ROWS")
    row, declaration = (
        struct_of_terms(relation.attributes, relation.schema.names),
        options.text("declaration", _DECLARATION),
    )
    if not options.has("declaration"):
        declaration = declaration.replace("UTF-8", options.text("encoding", "UTF-8"))
    line = as_xml(Call("to_xml", [row], options.settings), row, tree_options, tree_options.indent)
    header = f"<?xml {declaration}?>\n" * bool(declaration) + f"<{root}>"
    return LineEncoder(line, ".xml", options, header, f"</{root.split()[0]}>")
