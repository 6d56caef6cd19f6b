"""Any files, a row for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.shapes import pack_stored, zip_columns
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.sources.listing import TableFile
from spark_core.sources.places import open_file, shown

from .records import Reader, RecordTable

_COLUMNS = {"path": t.STRING, "modificationTime": t.TIMESTAMP, "length": t.LONG, "content": t.BINARY}


class _Rows(Reader):
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        content = None
        if "content" in self._names:
            with open_file(file.path) as opened:
                content = opened.read()
        row = dict(zip(_COLUMNS, (shown(file.path), file.changed_millis * 1000, file.size, content), strict=True))
        yield zip_columns([pack_stored([row[name]], _COLUMNS[name]) for name in self._names], 1)


class BinaryTable(RecordTable):
    format = "binaryFile"

    def can_split(self, file: TableFile) -> bool:
        return False

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType:
        return t.StructType([t.StructField(name, kind) for name, kind in _COLUMNS.items()])

    def reader(self, columns: Sequence[int]) -> Reader:
        fields = [self.schema.fields[own] for own in columns]
        if any(_COLUMNS.get(own.name) != own.dataType for own in fields):
            raise AnalysisException(f"Binary files have the columns {self.infer_schema(()).simpleString()}.")
        return _Rows([own.name for own in fields])


open_table = BinaryTable
