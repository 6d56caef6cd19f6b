"""JSON files: a record on each line, or records spread over lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from spark_core import datatypes as t
from spark_core._kernels.json_records import records_in
from spark_core.columnar import Batch
from spark_core.columnar.streams import slices_of
from spark_core.errors import SparkRuntimeException
from spark_core.execution.pipeline import Scope
from spark_core.expressions.tree import STR, Input
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.nested import struct_of_terms
from spark_core.planner.functions.records.functions import as_text, without_corrupt
from spark_core.planner.functions.records.json_schemas import JsonInference, merged_all
from spark_core.planner.functions.records.json_values import JsonReader
from spark_core.planner.functions.records.options import Options
from spark_core.sources.listing import TableFile
from spark_core.sqlsettings import SqlSettings

from .characters import Lines, refuse_fence, unreadable
from .encoders import Encoder, LineEncoder
from .malformed import Conversion, check_corrupt_column
from .records import Reader, RecordTable

_PEEKED_BYTES = 4096
# A file no larger than this is not worth opening twice to learn whether it may be split.
_SMALL_FILE = 1 << 20
_NO_RECORD = (
    "no record is a JSON object. Look for a comma before a closing bracket, or for comments, which need the options "
    "allowComments and multiLine. Set mode to PERMISSIVE to get the records' text."
)


class _Records(Lines):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._is_spread = options.flag("multiLine") if options.has("multiLine") else None

    def is_spread(self, file: TableFile) -> bool:
        """Without the option: whether the first line opens a value, and the second goes on with it or closes it."""
        if self._is_spread is not None:
            return self._is_spread
        with self.characters.open(file.path) as opened:
            first, second, *_ = (*filter(None, map(bytes.strip, opened.read(_PEEKED_BYTES).splitlines()[:9])), b"", b"")
        if first.startswith(b"["):
            return not first.endswith(b"]") or second.startswith((b",", b"]", b"}"))
        return first.startswith(b"{") and not first.endswith(b"}") and second.startswith((b'"', b"'", b"}", b",", b"/"))

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        if (start, end) == (0, file.size) and self.is_spread(file):
            return slices_of(records_in(self.whole(file), True), scope.batch_rows // 4 + 1)
        return (records_in(lines, False) for lines in super().read(file, start, end, scope))


def conversion(wanted: t.StructType, options: Options) -> Conversion:
    text = Input(0, STR)
    return Conversion(STR, text, *JsonReader(options).record(text, without_corrupt(wanted, options)), wanted, options)


class _Rows(_Records):
    def __init__(self, options: Options, wanted: t.StructType, files: list[TableFile]) -> None:
        super().__init__(options)
        self._convert, self._files = conversion(wanted, options), files

    def _everything(self, scope: Scope) -> Iterator[Batch]:
        return (batch for file in self._files for batch in self.read(file, 0, file.size, scope) if len(batch))

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        return self._convert(batch, paths, self._everything, scope)


def summarize(options: Options, records: Iterable[Batch]) -> tuple[t.DataType, bool]:
    return JsonInference(options).of_records(records)


def schema_of(summaries: list[tuple[t.DataType, bool]], options: Options) -> t.StructType:
    kinds = [kind for kind, _ in summaries]
    if any(has_bad for _, has_bad in summaries) and options.mode != "DROPMALFORMED":
        if options.mode == "FAILFAST":
            message = "A record is no JSON object, and the mode is FAILFAST. Read with a schema to learn its line."
            raise SparkRuntimeException(message, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
        kinds.append(t.StructType([t.StructField(options.corrupt_name, t.STRING)]))
    schema = JsonInference(options).settled(merged_all(kinds, t.StructType([])))
    return schema if isinstance(schema, t.StructType) else t.StructType([])


class JsonTable(RecordTable):
    format = "json"

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
    ) -> None:
        self._options = Options(options, settings)
        self._options.require("singleVariantColumn", "")
        self._records = _Records(self._options)
        super().__init__(paths, options, schema, settings)
        check_corrupt_column(self.schema, self._options)
        is_expected = self._options.has("mode", "columnNameOfCorruptRecord")
        stored = [name for at, name in enumerate(self.schema.names) if at not in self.keys]
        self._has_no_record = schema is None and not is_expected and stored == [self._options.corrupt_name]
        if self.listed and not (is_expected or self.ignores_corrupt or self.ignores_missing):
            with self._records.characters.open(path := self.listed[0].path) as opened:
                refuse_fence(opened.readline(20).decode(errors="replace"), path)

    def can_split(self, file: TableFile) -> bool:
        return (
            file.size > _SMALL_FILE
            and self._records.characters.can_split(file.path)
            and not self._records.is_spread(file)
        )

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        return (
            schema_of(self.survey(self._records, partial(summarize, self._options)), self._options) if files else None
        )

    def reader(self, columns: Sequence[int]) -> Reader:
        if self._has_no_record and columns:
            raise unreadable(self.listed[0].path, _NO_RECORD)
        return _Rows(self._options, t.StructType([self.schema.fields[own] for own in columns]), self.listed)


open_table = JsonTable


def encoder(relation: Relation, options: Options) -> Encoder:
    return LineEncoder(
        as_text("to_json", struct_of_terms(relation.attributes, relation.schema.names), options), ".json", options
    )
