"""Hadoop's SequenceFile, version 6: a header, then records or compressed blocks, with sync markers between them.

A split owns what follows each marker that starts inside it, up to the next marker; the first split also owns what
comes before any marker.
"""

import io
import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, cast

from spark_core.errors import CorruptFile, PySparkNotImplementedError, PySparkTypeError
from spark_core.settings import Settings
from spark_core.sources.codecs import Codec, codec_named
from spark_core.sources.paths import FileSplit, InputFile, plan_splits
from spark_core.sources.places import local_copy
from spark_core.sources.writables import (
    encode_text,
    encode_varint,
    read_exactly,
    read_int,
    read_text,
    read_varint,
    writable_class,
    writable_named,
)

__all__ = ["plan_sequence_splits", "read_pairs", "writable_class", "write_pairs"]

_MAGIC = b"SEQ\x06"
_ESCAPE = b"\xff\xff\xff\xff"  # stands where a record's length would, before the sync bytes
_SYNC_BYTES = 16
# Hadoop's own defaults: the bytes between markers, and in a block before it is compressed.
_SYNC_INTERVAL = 100 << 10
_BLOCK_BYTES = 1_000_000

_Record = tuple[bytes, bytes]


class _Header(NamedTuple):
    key_class: str
    value_class: str
    codec: Codec | None
    in_blocks: bool
    marker: bytes


def plan_sequence_splits(files: Sequence[InputFile], min_partitions: int, settings: Settings) -> list[FileSplit]:
    """One split for each partition of `sequenceFile` or `pickleFile`: none is shorter than the gap between markers."""
    return plan_splits(files, min_partitions, settings, smallest=_SYNC_INTERVAL)


def read_pairs(split: FileSplit, classes: tuple[str, str] | None = None) -> Iterator[tuple[Any, Any]]:
    """The split's keys and values. With `classes`, a file of any other key and value classes is an error."""
    with local_copy(split.path) as file:
        if not os.fstat(file.fileno()).st_size:
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                header = _read_header(cast("BinaryIO", data))
                if classes not in (None, (header.key_class, header.value_class)):
                    raise ValueError(f"it holds {header.key_class} and {header.value_class}, not {classes}")
                read_key, read_value = writable_named(header.key_class).read, writable_named(header.value_class).read
                for key, value in _read_records(data, header, split):
                    yield read_key(io.BytesIO(key)), read_value(io.BytesIO(value))
            except (EOFError, ValueError, OverflowError) as error:
                message = f"Cannot read {split.path} as a sequence file, near byte {data.tell()}: {error}."
                raise CorruptFile(message) from None
            except PySparkNotImplementedError as error:
                raise PySparkNotImplementedError(f"Cannot read {split.path}: {error}") from None


def _read_header(stream: BinaryIO) -> _Header:
    if stream.read(len(_MAGIC)) != _MAGIC:
        raise ValueError("it does not start with SEQ and version 6")
    key_class, value_class = read_text(stream), read_text(stream)
    compressed, in_blocks = read_exactly(stream, 2)
    codec = codec_named(read_text(stream)) if compressed else None
    for _ in range(2 * read_int(stream)):  # the metadata's names and values
        read_text(stream)
    return _Header(key_class, value_class, codec, bool(in_blocks), _ESCAPE + read_exactly(stream, _SYNC_BYTES))


def _read_records(data: mmap.mmap, header: _Header, split: FileSplit) -> Iterator[_Record]:
    stream, end, codec = cast("BinaryIO", data), split.start + split.length, header.codec
    if split.start:
        # The search starts past the header, whose sync bytes could pass for a marker.
        first_marker = data.find(header.marker, max(split.start, data.tell()), end + len(header.marker) - 1)
        if first_marker < 0:
            return
        data.seek(first_marker)
    while (position := data.tell()) < len(data):
        length = read_int(stream)
        if length == -1:
            if position >= end:
                return
            if _ESCAPE + read_exactly(stream, _SYNC_BYTES) != header.marker:
                raise ValueError("a sync marker is damaged")
            if header.in_blocks and codec and data.tell() < len(data):
                yield from _read_block(stream, codec, split.path)
        elif header.in_blocks:
            raise ValueError("a block has no sync marker")
        else:
            key = read_exactly(stream, read_int(stream))
            value = read_exactly(stream, length - len(key))
            yield key, codec.decompress(value, split.path) if codec else value


def _read_block(stream: BinaryIO, codec: Codec, path: str) -> Iterator[_Record]:
    count = read_varint(stream)
    key_lengths, keys, value_lengths, values = (
        io.BytesIO(codec.decompress(read_exactly(stream, read_varint(stream)), path)) for _ in range(4)
    )
    for _ in range(count):
        yield read_exactly(keys, read_varint(key_lengths)), read_exactly(values, read_varint(value_lengths))


def write_pairs(
    path: str, pairs: Iterable[tuple[Any, Any]], key_class: str, value_class: str, codec: Codec | None = None
) -> None:
    """Writes one file; with a codec, in compressed blocks, as PySpark does."""
    sync = os.urandom(_SYNC_BYTES)
    compression = b"\1\1" + encode_text(codec.class_name) if codec else b"\0\0"
    no_metadata = bytes(4)
    records = _encode_pairs(pairs, key_class, value_class)
    with open(path, "wb") as file:
        file.write(_MAGIC + encode_text(key_class) + encode_text(value_class) + compression + no_metadata + sync)
        for index, run in enumerate(_runs(records, _BLOCK_BYTES if codec else _SYNC_INTERVAL)):
            if codec or index:
                file.write(_ESCAPE + sync)
            file.writelines(_block_bytes(run, codec) if codec else _record_bytes(run))


def _encode_pairs(pairs: Iterable[tuple[Any, Any]], key_class: str, value_class: str) -> Iterator[_Record]:
    keys, values = writable_named(key_class), writable_named(value_class)
    for pair in pairs:
        if not (isinstance(pair, tuple) and len(pair) == 2 and keys.holds(pair[0]) and values.holds(pair[1])):
            raise PySparkTypeError(
                f"Cannot save {pair!r:.200} in a sequence file whose records are pairs of {key_class} and "
                f"{value_class}. Unless they are named, the first pair decides the classes."
            )
        yield keys.encode(pair[0]), values.encode(pair[1])


def _runs(records: Iterable[_Record], run_bytes: int) -> Iterator[list[_Record]]:
    run, size = [], 0
    for record in records:
        run.append(record)
        size += 8 + len(record[0]) + len(record[1])
        if size >= run_bytes:
            yield run
            run, size = [], 0
    if run:
        yield run


def _record_bytes(run: list[_Record]) -> Iterator[bytes]:
    return ((len(key) + len(value)).to_bytes(4, signed=True) + len(key).to_bytes(4) + key + value for key, value in run)


def _block_bytes(run: list[_Record], codec: Codec) -> Iterator[bytes]:
    yield encode_varint(len(run))
    for column in zip(*run, strict=True):
        for section in (map(encode_varint, map(len, column)), column):
            compressed = codec.compress(b"".join(section))
            yield encode_varint(len(compressed)) + compressed
