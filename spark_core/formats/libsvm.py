"""LIBSVM's text: on each line a label, and `index:value` for each feature that is not 0. Indices start at 1."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, unpack, widen
from spark_core.datatypes.shapes import zip_columns
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import STR
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.planner.terms import Apply, Operation
from spark_core.sources.listing import TableFile
from spark_core.sqlsettings import SqlSettings

from .characters import Lines, unreadable
from .encoders import Encoder, LineEncoder
from .records import Reader, RecordTable

# Vectors belong to a layer above this one, which only this format needs.
_arrays, _vectors = import_module("spark_core.ml.engine.arrays"), import_module("spark_core.ml.linalg.vectors")


def _parsed(lines: list[str]) -> tuple[Any, ...]:
    """Labels, and the values, indices and starts of their rows."""
    counts = np.array([line.count(":") for line in lines], int)
    numbers = np.array(" ".join(lines).replace(":", " ").split(), float)
    firsts, starts = _arrays.starts_of(2 * counts + 1), _arrays.starts_of(counts)
    if len(numbers) != firsts[-1]:
        raise ValueError("a line is a label and then pairs, as in `1 3:0.5 7:2`")
    indices, values = np.delete(numbers, firsts[:-1]).reshape(-1, 2).T
    steps = np.diff(indices, prepend=0)
    steps[starts[:-1][counts > 0]] = indices[starts[:-1][counts > 0]]
    if (steps < 1).any() or (indices % 1).any() or indices.max(initial=0) >= 1 << 31:
        raise ValueError("the indices of a line are whole numbers that rise from 1")
    return numbers[firsts[:-1]], np.ascontiguousarray(values), indices - 1, starts


class _Rows(Lines):
    def __init__(self, options: Options, columns: Sequence[int] = (), size: int = 0) -> None:
        super().__init__(options)
        self._columns, self._size, self._is_dense = columns, size, options.text("vectorType", "sparse") == "dense"

    def _parse(self, lines: list[str]) -> tuple[Any, ...]:
        found = _parsed(lines)
        if self._size and found[2].max(initial=0) >= self._size:
            raise ValueError(f"an index is past the {self._size} features that numFeatures allows")
        return found

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        lines = [line for line in unpack(batch) if line.lstrip()[:1] not in ("", "#")]
        try:
            labels, values, indices, starts = self._parse(lines)
        except ValueError:
            for line in lines:
                try:
                    self._parse([line])
                except ValueError as error:
                    raise unreadable(self.characters.place_of(line, paths), f"{error}.") from None
            raise
        if not self._size:
            return zip_columns([_arrays.batch_of(indices)], len(indices))
        matrix = _arrays.csr(values, indices, starts, self._size)
        made = _arrays.batch_of(labels), _arrays.vectors_from(matrix.toarray() if self._is_dense else matrix)
        return zip_columns([widen(made[own], optional(made[own].shape)) for own in self._columns], len(labels))


class _Indices(_Rows):
    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        return (_Rows.convert(self, own, [file.path], scope) for own in super().read(file, start, end, scope))

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        return batch


def _highest(batches: Iterator[Batch]) -> int:
    return int(max((_arrays.view(own.field(0)).max(initial=0) for own in batches), default=0))


def _check(kinds: Sequence[t.DataType]) -> None:
    if list(kinds) != [t.DOUBLE, _vectors.VectorUDT()]:
        found = ", ".join(own.simpleString() for own in kinds)
        raise AnalysisException(f"A LIBSVM file holds a double and a vector, not {found}.")


class LibsvmTable(RecordTable):
    format = "libsvm"

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
    ) -> None:
        self._options = Options(options, settings)
        self._size = max(int(self._options.text("numFeatures", "0")), 0)
        super().__init__(paths, options, schema, settings)
        _check([own.dataType for at, own in enumerate(self.schema.fields) if at not in self.keys])
        self._size = self._size or max(self.survey(_Indices(self._options), _highest), default=0) + 1
        metadata = {"numFeatures": self._size, "ml_attr": {"num_attrs": self._size}}
        label, features, *keys = self.schema.fields
        self.schema = t.StructType([label, t.StructField(features.name, features.dataType, True, metadata), *keys])

    def can_split(self, file: TableFile) -> bool:
        return Lines(self._options).characters.can_split(file.path)

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType:
        return t.StructType([t.StructField("label", t.DOUBLE), t.StructField("features", _vectors.VectorUDT())])

    def reader(self, columns: Sequence[int]) -> Reader:
        return _Rows(self._options, columns, self._size)


open_table = LibsvmTable


def _line(label: float | None, vector: Any) -> str:
    if label is None or vector is None:
        raise AnalysisException("A LIBSVM file cannot hold a null.")
    pairs = enumerate(vector[3]) if vector[0] else zip(*vector[2:], strict=True)
    return " ".join([_vectors.java_text(label), *[f"{at + 1}:{_vectors.java_text(value)}" for at, value in pairs]])


_LINE = Operation("libsvm", lambda _, *values: by_row(_line, STR, *values), strict=False)


def encoder(relation: Relation, options: Options) -> Encoder:
    _check([own.type for own in relation.attributes])
    return LineEncoder(Apply(_LINE, tuple(relation.attributes), t.STRING, may_raise=True), ".libsvm", options)
