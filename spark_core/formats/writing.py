"""Writes a relation as files: in folders by its partition columns, and perhaps in buckets."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from spark_core import datatypes as t
from spark_core._kernels.joining import run_starts
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, unpack
from spark_core.context import SparkContext
from spark_core.datatypes.shapes import zip_columns
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Output, Scope, Sink
from spark_core.planner import plans as p
from spark_core.planner.analyzer import Output as Column
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.scopes import unresolved
from spark_core.planner.functions.casts import cast
from spark_core.planner.functions.records.options import Options
from spark_core.planner.functions.registry import Call
from spark_core.planner.queries import Query
from spark_core.planner.terms import Attribute, Literal, SortKey, Term
from spark_core.settings import access_in
from spark_core.sources.listing import NULL_FOLDER
from spark_core.sources.paths import located
from spark_core.sources.places import entry_at

from . import format_module
from .committing import already_exists, commit_to
from .encoders import Encoder

_UNSAFE = re.compile(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""")


class Layout(NamedTuple):
    partition_by: Sequence[str] = ()
    buckets: int = 0
    bucket_by: Sequence[str] = ()
    sort_by: Sequence[str] = ()


class Written(NamedTuple):
    staged: str
    name: str  # within the table's folder
    keys: tuple[str | None, ...]
    rows: int


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", text)


def folder_for(names: Sequence[str], values: Sequence[str | None]) -> str:
    """Each part holds a `=` and no `/`, so none leads out of the table."""
    return "/".join(
        f"{_escaped(name)}={_escaped(value) if value else NULL_FOLDER}"
        for name, value in zip(names, values, strict=False)
    )


class _WriteFiles(Sink):
    """Its rows are the keys, in runs, and then what the encoder takes."""

    def __init__(self, encoder: Encoder, staging: str, names: Sequence[str], has_buckets: bool, most_rows: int) -> None:
        self._encoder, self._staging, self._names, self._has_buckets = encoder, staging, names, has_buckets
        self._width, self._most_rows, self._job = len(names) + has_buckets, most_rows, os.urandom(16).hex()

    def _runs(self, batches: Iterable[Batch]) -> Iterator[tuple[tuple[tuple[Any, ...], int], Batch]]:
        """Pieces of batches, each with its keys and the number of its file among theirs."""
        last, rows = None, 0
        for batch in batches:
            fields = list(map(batch.field, range(len(batch.shape.children))))
            keys, values = (
                zip_columns(fields[: self._width], len(batch)),
                zip_columns(fields[self._width :], len(batch)),
            )
            starts = run_starts(KeyTable(keys.shape).ids(keys, True))
            for key, start, end in zip(
                unpack(keys.take(starts)), edges := starts.to_list(), [*edges[1:], len(batch)], strict=True
            ):
                last, rows, at = key, rows if key == last else 0, start
                while at < end:
                    size = min(end - at, self._most_rows - rows % self._most_rows)
                    yield (key, rows // self._most_rows), values.slice(at, at + size)
                    at, rows = at + size, rows + size

    def _write(self, key: tuple[Any, ...], number: int, batches: Iterator[Batch], scope: Scope) -> Written:
        bucket, rows = f"_{key[-1]:05}" if self._has_buckets else "", 0
        counter = f"{'.' if self._width else '-'}c{number:03}"
        name = f"part-{scope.info.partition:05}-{self._job}{bucket}{counter}{self._encoder.suffix}"

        def counted() -> Iterator[Batch]:
            nonlocal rows
            for batch in batches:
                rows += len(batch)
                yield batch

        staged = os.path.join(self._staging, os.urandom(12).hex())
        with open(scope.output_path(staged), "wb") as file:
            self._encoder.write(file, counted(), scope)
        return Written(staged, os.path.join(folder_for(self._names, key), name), key[: len(self._names)], rows)

    def consume(self, stream: Any, scope: Scope) -> Output:
        runs = groupby(self._runs(filter(len, stream)), itemgetter(0))
        written = [self._write(key, number, map(itemgetter(1), run), scope) for (key, number), run in runs]
        if not (written or self._width or scope.info.partition):  # an empty table still tells its schema
            written.append(self._write((), 0, iter(()), scope))
        return Output(tuple(written))


def _named(relation: Relation, names: Sequence[str], options: Options) -> list[Column]:
    fold = str if options.settings.case_sensitive else str.lower
    known = {fold(own.name): own for own in relation.columns}
    if len(known) < len(relation.columns):
        raise AnalysisException(
            f"Two columns have the same name, among {relation.schema.names}.", "COLUMN_ALREADY_EXISTS"
        )
    if missing := [name for name in names if fold(name) not in known]:
        raise unresolved(missing[:1], relation.columns, None)
    return [known[fold(name)] for name in names]


def stage_files(
    relation: Relation, name: str, options: Options, layout: Layout, staging: str, run: Callable[[Relation], Query]
) -> list[Written]:
    """Writes the files into a folder, under names that mean nothing."""
    partitions, settings = _named(relation, layout.partition_by, options), options.settings
    stored = relation.but(columns=tuple([own for own in relation.columns if own not in partitions]))
    if partitions and not stored.columns:
        raise AnalysisException(
            "At least one column must be left out of partitionBy.", "ALL_PARTITION_COLUMNS_NOT_ALLOWED"
        )
    for own in partitions:
        if not isinstance(own.attribute.type, t.AtomicType | t.NullType):
            raise AnalysisException(
                f"A folder cannot be named after {own.attribute.type.simpleString()}.",
                "INVALID_PARTITION_COLUMN_DATA_TYPE",
            )
    if not hasattr(module := format_module(name), "encoder"):
        raise AnalysisException(f"The format {name} is only read.", "UNSUPPORTED_DATA_SOURCE_SAVE_MODE")
    encoder, call = module.encoder(stored, options), Call("write", (), settings)
    keys: list[Term] = [
        call.to("nullif", cast(own.attribute, t.STRING, settings), Literal("", t.STRING)) for own in partitions
    ]
    if layout.buckets:
        hashed = call.to("hash", *[own.attribute for own in _named(relation, layout.bucket_by, options)])
        keys.append(call.to("pmod", hashed, Literal(layout.buckets, t.INTEGER)))
    order = [*keys, *[own.attribute for own in _named(relation, layout.sort_by, options)]]
    plan = p.Sort(relation.plan, tuple(map(SortKey, order)), False) if order else relation.plan
    definitions = {Attribute("written", term.type): term for term in (*keys, *encoder.terms)}
    query = run(Relation.of(p.Extend(plan, definitions), definitions))
    most_rows = options.count("maxRecordsPerFile", int(settings.pairs.get("spark.sql.files.maxRecordsPerFile", 0)))
    sink = _WriteFiles(
        encoder,
        staging,
        [own.name for own in partitions],
        bool(layout.buckets),
        most_rows if most_rows > 0 else 1 << 62,
    )
    return [file for output in query.stages.run("write", query.rows().node, sink).results() for file in output.value]


def write_files(
    relation: Relation,
    name: str,
    path: str,
    mode: str,
    options: Options,
    layout: Layout,
    run: Callable[[Relation], Query],
    replaced: Collection[str] = (),
) -> list[Written]:
    """`mode` is "error", "ignore", "append" or "overwrite". An append takes away the folders that are `replaced`."""
    path = located(path, access_in({**options.settings.pairs, **options.pairs}))
    if mode in ("error", "ignore") and entry_at(path):
        if mode == "ignore":
            return []
        raise already_exists(path)
    replacing = options.text(
        "partitionOverwriteMode", options.settings.pairs.get("spark.sql.sources.partitionOverwriteMode", "")
    )
    mode = "dynamic" if mode == "overwrite" and layout.partition_by and replacing.lower() == "dynamic" else mode
    commit = commit_to(path)
    try:
        written = stage_files(relation, name, options, layout, commit.staging, run)
        marks_success = options.flag(
            "mapreduce.fileoutputcommitter.marksuccessfuljobs", SparkContext.getOrCreate()._settings.mark_success
        )
        commit.publish([own[:2] for own in written], mode, marks_success, replaced)
        return written
    finally:
        commit.clean_up()
