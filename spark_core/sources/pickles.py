"""The files of `saveAsPickleFile`: sequence files whose values are Java-serialized `byte[][]`s of pickled lists."""

import io
import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spark_core.errors import CorruptFile
from spark_core.serializers import CloudPickleSerializer
from spark_core.sources.paths import FileSplit
from spark_core.sources.sequence import read_pairs, write_pairs
from spark_core.sources.writables import BYTES, NULL, read_exactly, read_int

# Java's object stream spells out an array's class (name, serial version, no fields) once, and then refers back to it.
_OUTER_ARRAY = b"\xac\xed\x00\x05ur\x00\x03[[B\x4b\xfd\x19\x15\x67\x67\xdb\x37\x02\x00\x00xp"
_FIRST_ARRAY = b"ur\x00\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00xp"
_LATER_ARRAY = b"uq\x00\x7e\x00\x02"
_PICKLES_IN_RECORD = 10


def read_objects(split: FileSplit) -> Iterator[Any]:
    for _, record in read_pairs(split, (NULL, BYTES)):
        try:
            batches = [pickle.loads(pickled, encoding="bytes") for pickled in _unwrap(record)]
        except (EOFError, ValueError, pickle.UnpicklingError) as error:
            raise CorruptFile(f"Cannot read {split.path} as a pickle file: {error}.") from error
        for batch in batches:
            yield from batch


def _unwrap(record: bytes) -> Iterator[bytes]:
    stream = io.BytesIO(record)

    def array_length(opening: bytes) -> int:
        if stream.read(len(opening)) != opening:
            raise ValueError("a record is not a Java array of pickles")
        return read_int(stream)

    for index in range(array_length(_OUTER_ARRAY)):
        yield read_exactly(stream, array_length(_LATER_ARRAY if index else _FIRST_ARRAY))


def write_objects(path: str, rows: Iterable[Any], batch_size: int) -> None:
    """Pickles lists of `batch_size` rows. As in PySpark, 0 leaves the size to us and -1 makes one list."""
    size = None if batch_size < 0 else batch_size or 1024
    pickles = map(CloudPickleSerializer().dumps, _lists(iter(rows), size))
    write_pairs(path, ((None, _wrap(group)) for group in _lists(pickles, _PICKLES_IN_RECORD)), NULL, BYTES)


def _lists(items: Iterator[Any], size: int | None) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, size)), [])


def _wrap(pickles: list[bytes]) -> bytes:
    arrays = _LATER_ARRAY.join(len(pickled).to_bytes(4) + pickled for pickled in pickles)
    return _OUTER_ARRAY + len(pickles).to_bytes(4) + _FIRST_ARRAY + arrays
