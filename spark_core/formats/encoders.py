"""How rows become the bytes of a file."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from spark_core._kernels.lines import join_lines
from spark_core.columnar import Batch, unpack
from spark_core.datatypes import StructType
from spark_core.datatypes.shapes import present
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.planner.terms import Term
from spark_core.sources.codecs import CODECS

from .characters import Characters

_ROWS_PER_GROUP = 1 << 19
_LARGEST_GROUP = 128 << 20


class Encoder:
    """`write` is given structs of the `terms`. Tasks get it without those, so the rest must be picklable."""

    terms: Sequence[Term]
    suffix: str

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "terms"}


def compression_of(options: Options, setting: str, default: str, known: Sequence[str]) -> str:
    name = options.text("compression", options.settings.pairs.get(setting, default), "codec").lower()
    name = "none" if name == "uncompressed" else name.rpartition(".")[2].removesuffix("codec")
    if name not in known:
        raise AnalysisException(
            f"The compression is one of {', '.join(known)}, not {name}.",
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
        )
    return name


class LineEncoder(Encoder):
    def __init__(self, line: Term, suffix: str, options: Options, header: str | None = None, footer: str = "") -> None:
        by_name = {own.class_name.rpartition(".")[2].lower().removesuffix("codec"): own for own in CODECS}
        self._codec = by_name.get(compression_of(options, "", "none", ["none", *by_name]))
        self.terms, self.suffix = [line], suffix + (self._codec.suffix if self._codec else "")
        self._footer = footer
        self._header, self._ending, self._encoding = header, options.text("lineSep", "\n"), Characters(options).encoding

    def _pieces(self, batches: Iterator[Batch]) -> Iterator[bytes]:
        encode = codecs.getincrementalencoder(self._encoding)().encode
        yield b"" if self._header is None else encode(self._header + self._ending)
        for lines in (present(batch.field(0)) for batch in batches):
            is_plain = self._ending == "\n" and self._encoding == "utf-8"
            yield join_lines(lines) if is_plain else encode(self._ending.join([*unpack(lines), ""]))
        yield encode(self._footer + self._ending) if self._footer else b""

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        compressor = self._codec.new_compressor() if self._codec else None
        file.writelines(map(compressor.compress, self._pieces(batches)) if compressor else self._pieces(batches))
        file.write(compressor.flush() if compressor else b"")


class ArrowEncoder(Encoder):
    """For the formats that a library writes from Arrow tables."""

    def __init__(self, relation: Relation, compression: str, suffix: str) -> None:
        self.terms, self.schema, self.compression, self.suffix = (
            relation.attributes,
            relation.schema,
            compression,
            suffix,
        )
        if not len(self.schema):
            raise AnalysisException(
                "A file of this format needs at least one column.", "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE"
            )

    def tables(self, batches: Iterator[Batch], scope: Scope) -> Iterator[Any]:
        """At least one, and each the size of a row group."""
        import pyarrow as pa

        from spark_core.datatypes.arrow_values import to_arrow_table

        schema: StructType = self.schema.toNullable()
        parts, rows, size, is_first = [to_arrow_table((), schema)], 0, 0, True
        for batch in batches:
            parts.append(to_arrow_table([batch], schema))
            rows, size = rows + len(batch), size + parts[-1].nbytes
            if rows >= _ROWS_PER_GROUP or size >= min(_LARGEST_GROUP, scope.budget.held_bytes):
                yield pa.concat_tables(parts)
                parts, rows, size, is_first = parts[:1], 0, 0, False
        if rows or is_first:
            yield pa.concat_tables(parts)
