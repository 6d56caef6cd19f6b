"""The index of a block with many buckets stays on its node, at the end of its file.

There it is the frames' numbers, and then for each bucket, and one more, how many frames come before it.
Last comes its own offset, which shows that the file is whole.
"""

from __future__ import annotations

import os
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain

from spark_core.storage.frames import Frame

_WORD, _FIELDS = 8, len(Frame._fields)


def packed(frames: Iterable[Frame]) -> bytes:
    return array("Q", chain.from_iterable(frames)).tobytes()


def unpacked(index: bytes) -> list[Frame]:
    return list(map(Frame._make, zip(*[iter(array("Q", index))] * _FIELDS, strict=True)))


def append_index(path: str, frames: list[Frame], buckets: int) -> None:
    filled = [frame.bucket for frame in frames]
    with open(path, "ab") as file:
        file.write(packed(frames))
        file.write(array("Q", [*[bisect_left(filled, own) for own in range(buckets + 1)], file.tell()]))


def read_index(path: str, buckets: int, low: int, high: int) -> bytes:
    """Raises FileNotFoundError or ValueError if the file is gone or cut short."""
    with open(path, "rb", buffering=0) as file:
        table = os.fstat(file.fileno()).st_size - _WORD * (buckets + 2)
        if table < 0:
            raise ValueError(path)
        first, last, count, offset = (
            array("Q", os.pread(file.fileno(), _WORD, table + _WORD * own))[0]
            for own in (low, high, buckets, buckets + 1)
        )
        size = _WORD * _FIELDS
        if offset != table or not first <= last <= count <= table // size:
            raise ValueError(path)
        return os.pread(file.fileno(), size * (last - first), table - size * (count - first))
