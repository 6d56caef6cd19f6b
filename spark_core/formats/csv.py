"""CSV files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import BinaryIO

from spark_core import datatypes as t
from spark_core._kernels.delimited import Dialect, Problem, Reading
from spark_core.columnar import Batch, concat, unpack
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.expressions.builders import field
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FALSE, Input
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.coercion import constant_value
from spark_core.planner.functions.nested import struct_of_terms
from spark_core.planner.functions.records import csv_values as values
from spark_core.planner.functions.records.functions import as_text, without_corrupt
from spark_core.planner.functions.records.options import Options
from spark_core.planner.terms import Literal
from spark_core.sources.listing import TableFile
from spark_core.sources.text import next_line
from spark_core.sqlsettings import SqlSettings

from .characters import Characters, refuse_fence, stretches, unreadable
from .encoders import Encoder, LineEncoder
from .malformed import Conversion, check_corrupt_column
from .records import Reader, RecordTable

Survey = Callable[[Callable[[Iterator[Batch]], list[values.Seen]]], list[list[values.Seen]]]

_LOOK_AHEAD = 1 << 18
_SAMPLED_RECORDS, _MOST_TITLES = 50, 10
_OTHER_SEPARATORS = (";", "\t", "|")
_OPEN_QUOTE = (
    "a quote opens here and never closes. If quotes are ordinary characters in this file, set the option quote to ''; "
    "with multiLine=false each line is a record whatever its quotes."
)


class _Fields(Reader):
    """Gives records as `Dialect.records` does."""

    def __init__(self, options: Options, fields: Sequence[int], separator: str | None = None) -> None:
        self.characters, self.dialect, self.fields = Characters(options), values.dialect_of(options, separator), fields
        self.has_header, self._separator = options.flag("header"), values.separator(options).encode()
        self._quote = options.character("quote", '"') if options.flag("multiLine", True) else -1
        self._ending = options.text("lineSep").encode() if options.text("lineSep", "\n") not in ("\n", "\r\n") else None
        self._starts: dict[str, list[int]] = {}  # of records, as far as they have been found the slow way

    def parse(
        self, file: BinaryIO, path: str, before: int, size: int, is_exact: bool, rows: int, stop: int | None = None
    ) -> Iterator[tuple[Batch, int]]:
        """Batches, and the offset after each. With `stop`, they have no fields and end at a record from there."""

        def open_quote(offset: int) -> Exception:
            return unreadable(self.characters.place(path, before + offset), _OPEN_QUOTE)

        for text, offset, is_last in stretches(file, size, is_exact, open_quote):
            while True:
                wanted = ((), rows, max(0, stop - offset)) if stop is not None else (self.fields, rows)
                batch, problem, at = self.dialect.records(text, is_last, *wanted)
                if problem:
                    raise (
                        open_quote(offset + at)
                        if problem == Problem.OPEN_QUOTE
                        else self.characters.not_utf8(path, before + offset + at)
                    )
                yield batch, offset + text.used
                if stop is not None and offset + text.used >= stop:
                    return
                if not len(batch) or text.used == text.length:
                    break

    def head(self, file: TableFile, count: int) -> Batch:
        """The first records, with the header."""
        batches: list[Batch] = []
        with self.characters.open(file.path) as opened:
            for batch, _ in self.parse(opened, file.path, 0, 1 << 16, False, count):
                batches.append(batch)
                if sum(map(len, batches)) >= count:
                    break
        return concat(batches).slice(0, count)

    def _is_outside_quotes(self, ahead: bytes) -> bool:
        """Whether the first quote here can only open a field. A wrong guess shows as a quote that never closes."""
        at, edges = ahead.find(self._quote) if self._quote >= 0 else -1, (*self._separator, *b"\r\n")
        while at >= 0 and at + 2 < len(ahead) and (at == 0 or ahead[at - 1] in edges):
            if ahead[at + 1] != self._quote:
                return ahead[at + 1] not in edges
            at = ahead.find(self._quote, at + 2)
        return at < 0

    def _record_after(self, file: BinaryIO, path: str, first: int, offset: int) -> int:
        line = max(first, next_line(file, offset, self._ending))
        file.seek(line)
        if self._is_outside_quotes(file.read(_LOOK_AHEAD)):
            return line
        known = self._starts.setdefault(path, [first])
        start = file.seek(max(own for own in known if own <= line))
        found = start + max(end for _, end in self.parse(file, path, start - first, 0, False, 1 << 20, line - start))
        known.append(found)
        return found

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        path, size, before, skipped = file.path, file.size, 0, int(self.has_header)
        with self.characters.open(path) as opened:
            if is_split := (start, end) != (0, file.size):
                first = opened.tell()
                ends = (after for batch, after in self.parse(opened, path, 0, 4096, False, 1) if len(batch))
                data = first + next(ends, file.size - first) if skipped else first
                end, start = (
                    max(data, edge and self._record_after(opened, path, first, edge)) for edge in (end, start)
                )
                size, before, skipped = end - opened.seek(start), start - first, 0
            for batch, _ in self.parse(opened, path, before, size, is_split, scope.batch_rows):
                yield batch.slice(skipped, len(batch)) if skipped else batch
                skipped = 0 if len(batch) else skipped


def conversion(schema: t.StructType, wanted: t.StructType, options: Options) -> tuple[list[int], Conversion]:
    """The fields to read, and what is done with them. As in Spark, their count is checked only if all are read."""
    names, typed = without_corrupt(schema, options).names, without_corrupt(wanted, options).fields
    record = Input(0, values.record_shape(len(typed)))
    read = [values.read_field(field(field(record, 2), at), own.dataType, options) for at, own in enumerate(typed)]
    is_ragged = n.is_other(field(record, 1), len(names)) if len(typed) == len(names) else FALSE
    return [names.index(own.name) for own in typed], Conversion(
        record.shape, field(record, 0), read, is_ragged, wanted, options
    )


class _Rows(_Fields):
    def __init__(self, options: Options, fields: Sequence[int], convert: Conversion, files: list[TableFile]) -> None:
        super().__init__(options, fields)
        self._convert, self._files = convert, files

    def _everything(self, scope: Scope) -> Iterator[Batch]:
        return (batch for file in self._files for batch in self.read(file, 0, file.size, scope) if len(batch))

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        return self._convert(batch, paths, self._everything, scope)


def _seen_in(options: Options, dialect: Dialect, width: int, batches: Iterable[Batch]) -> list[values.Seen]:
    inference, seen = values.Inference(options), [values.Seen()] * width
    for batch in batches:
        cells = batch.field(2) if batch.shape.children else dialect.fields_of(batch, range(width)).field(2)
        seen = [
            own if own.readings & Reading.WORDS else inference.add(own, cells.field(at)) for at, own in enumerate(seen)
        ]
    return seen


def schema_of(first: list[str | None], options: Options, survey: Survey) -> t.StructType:
    """From the first record's fields, and a way to look at all the others."""
    given = first if options.flag("header") else [None] * len(first)
    names = values.header_names(
        [None if own == options.text("nullValue") else own for own in given], options.settings.case_sensitive
    )
    seen = [[values.Seen()] * len(names)]
    if options.flag("inferSchema"):
        seen += survey(partial(_seen_in, options, values.dialect_of(options), len(names)))
    kinds = [reduce(values.Seen.merge, own).type for own in zip(*seen, strict=True)]
    return t.StructType([t.StructField(name, kind) for name, kind in zip(names, kinds, strict=True)])


class CsvTable(RecordTable):
    format = "csv"

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
    ) -> None:
        self._options = Options(options, settings)
        self._heads = _Fields(self._options, ())
        super().__init__(paths, options, schema, settings)
        check_corrupt_column(self.schema, self._options)
        values.check_flat(self._stored)
        if schema is not None and self._heads.has_header:
            self._first_record()
        if self._heads.has_header and not self._options.flag("enforceSchema", True):
            self._check_headers()

    @property
    def _stored(self) -> t.StructType:
        return t.StructType([own for at, own in enumerate(self.schema.fields) if at not in self.keys])

    def can_split(self, file: TableFile) -> bool:
        return self._heads.characters.can_split(file.path) and not self._options.flag("multiLine")

    def _first_record(self) -> list[str | None]:
        for file in self.listed:
            if records := values.all_fields(self._heads.dialect, self._heads.head(file, _SAMPLED_RECORDS)):
                self._check_layout(file, records)
                return records[0]
        return []

    def _check_layout(self, file: TableFile, records: list[list[str | None]]) -> None:
        """Refuses what would be read without a word as one column."""
        options, first = self._options, records[0]
        if self._heads.has_header and len(first) <= 2 and (first[0] or "").startswith("sep=") and not any(first[1:]):
            advice = f"Set the options skipRows=1 and sep={(first[0] or '')[4:] or ','!r}."
            raise AnalysisException(f"{file.path} starts with Excel's sep= line. {advice}", "MALFORMED_CSV_RECORD")
        if any(first[1:]) or options.has("mode"):
            return
        refuse_fence(first[0] or "", file.path)
        for other in (
            _OTHER_SEPARATORS
            if len(first) == 1 and self._heads.has_header and not options.has("sep", "delimiter")
            else ()
        ):
            counts = unpack(_Fields(options, (), other).head(file, _SAMPLED_RECORDS).field(1))
            if min(counts[-3:]) > 1 and (counts[0] == counts[-1] or len(set(counts[1:])) == 1):
                raise AnalysisException(
                    f"{file.path} is separated by {other!r}. Set the option sep={other!r}.", "MALFORMED_CSV_RECORD"
                )
        titles = next((at for at, own in enumerate(records) if any(own[1:])), 0)
        widths = {len(own) for own in records[titles:]}
        is_padded = len(first) > 2 and self._heads.has_header and titles and all(records[titles])
        if (
            titles
            and len(records) - titles > 1
            and len(widths) == 1
            and (len(first) == 1 or is_padded)
            and titles <= _MOST_TITLES
        ):
            with self._heads.characters.open(file.path) as opened:
                start = unpack(self._heads.head(file, titles + 1).field(0))[-1].encode()
                count = self._heads.characters.skipped_lines + len(
                    opened.read(1 << 16).partition(start)[0].splitlines()
                )
            title = f"{file.path} starts with a title, {first[0]!r}, above rows of {widths.pop()} fields."
            message = f"{title} Set the option skipRows={count}."
            raise AnalysisException(message, "MALFORMED_CSV_RECORD")

    def _check_headers(self) -> None:
        wanted = [self.fold(name) for name in without_corrupt(self._stored, self._options).names]
        for file in self.listed:
            for found in values.all_fields(self._heads.dialect, self._heads.head(file, 1)):
                if [self.fold(own or "") for own in found] != wanted:
                    raise unreadable(
                        file.path, f"the header is {found}, the schema has {wanted}, and enforceSchema is false."
                    )

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        first = self._first_record()
        return (
            schema_of(first, self._options, partial(self.survey, _Fields(self._options, range(len(first)))))
            if files
            else None
        )

    def reader(self, columns: Sequence[int]) -> Reader:
        wanted = t.StructType([self.schema.fields[own] for own in columns])
        return _Rows(self._options, *conversion(self._stored, wanted, self._options), self.listed)


open_table = CsvTable


def encoder(relation: Relation, options: Options) -> Encoder:
    values.check_flat(relation.schema)
    names = relation.schema.names
    header = struct_of_terms([Literal(name, t.STRING) for name in names], names)
    first = constant_value(as_text("to_csv", header, options)) if options.flag("header") else None
    return LineEncoder(
        as_text("to_csv", struct_of_terms(relation.attributes, names), options),
        f".{options.text('extension', 'csv')}",
        options,
        first,
    )
