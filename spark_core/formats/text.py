"""Text files: a row for each line, or for each file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, widen
from spark_core.datatypes.shapes import zip_columns
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.sources.listing import TableFile
from spark_core.sqlsettings import SqlSettings

from .characters import Lines
from .encoders import Encoder, LineEncoder
from .records import Reader, RecordTable


def _check_one_string(kinds: Sequence[t.DataType]) -> None:
    if len(kinds) != 1 or not isinstance(kinds[0], t.StringType):
        found = ", ".join(own.simpleString() for own in kinds)
        raise AnalysisException(
            f"A text file holds one column of strings, not {found}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
        )


class _Rows(Lines):
    def __init__(self, options: Options, width: int) -> None:
        super().__init__(options)
        self._is_whole, self._width = options.flag("wholetext"), width

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        return iter([self.whole(file)]) if self._is_whole else super().read(file, start, end, scope)

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        return zip_columns([widen(batch, optional(batch.shape))] * self._width, len(batch))


class TextTable(RecordTable):
    format = "text"

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
    ) -> None:
        self._options = Options(options, settings)
        super().__init__(paths, options, schema, settings)
        _check_one_string([own.dataType for at, own in enumerate(self.schema.fields) if at not in self.keys])

    def can_split(self, file: TableFile) -> bool:
        return Lines(self._options).characters.can_split(file.path) and not self._options.flag("wholetext")

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType:
        return t.StructType([t.StructField("value", t.STRING)])

    def reader(self, columns: Sequence[int]) -> Reader:
        return _Rows(self._options, len(columns))


open_table = TextTable


def encoder(relation: Relation, options: Options) -> Encoder:
    _check_one_string([own.type for own in relation.attributes])
    return LineEncoder(relation.attributes[0], ".txt", options)
