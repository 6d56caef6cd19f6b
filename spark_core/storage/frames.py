"""A block outside native memory: checksummed frames, in a scratch file or, if few, in a message."""

import errno
import os
import weakref
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple, Self

from xxhash import xxh3_64_intdigest

from spark_core._kernels.frames import from_frame, to_frame
from spark_core.columnar import Batch, Shape
from spark_core.errors import JobFailed


class BlockLost(Exception):
    """A block's file is gone or damaged. `origin` is the (stage, task) that can make it again, if any."""

    def __init__(self, message: str, origin: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.origin = origin

    def __reduce__(self) -> tuple[Any, ...]:
        return BlockLost, (str(self), self.origin)


class Frame(NamedTuple):
    bucket: int
    rows: int
    offset: int
    size: int
    checksum: int


def _write(file: BinaryIO, batches: Iterable[tuple[int, Batch]], compress: bool) -> list[Frame]:
    frames, offset = [], 0
    for bucket, batch in batches:
        data: bytes | memoryview = to_frame(batch)
        if compress:
            import lz4.frame

            data = lz4.frame.compress(data)
        file.write(data)
        frames.append(Frame(bucket, len(batch), offset, len(data), xxh3_64_intdigest(data)))
        offset += len(data)
    return frames


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


class Frames:
    """`place` is a path, or the bytes themselves. The process that owns the file removes it with this object."""

    def __init__(self, place: str | bytes, frames: list[Frame], compressed: bool) -> None:
        self.place, self.frames, self.compressed = place, frames, compressed
        self._removal: weakref.finalize[Any, Any] | None = None

    @classmethod
    def in_message(cls, batches: Iterable[tuple[int, Batch]]) -> Self:
        file = BytesIO()
        frames = _write(file, batches, compress=False)
        return cls(file.getvalue(), frames, False)

    @classmethod
    def in_file(cls, path: str, batches: Iterable[tuple[int, Batch]], compress: bool) -> Self:
        # Nobody learns the path before the file is whole, so it needs no rename.
        try:
            with open(path, "xb", buffering=1 << 18) as file:
                written = cls(path, _write(file, batches, compress), compress)
        except BaseException as error:
            _remove(path)
            if isinstance(error, OSError):
                advice = (
                    "Raise `ulimit -n`" if error.errno == errno.EMFILE else "Set spark.local.dir to a disk with room"
                )
                raise JobFailed(f"The scratch file {path} could not be written: {error.strerror}. {advice}.") from None
            raise
        written.own()
        return written

    def own(self) -> None:
        if isinstance(self.place, str) and self._removal is None:
            self._removal = weakref.finalize(self, _remove, self.place)
            self._removal.atexit = False

    def disown(self) -> None:
        if self._removal:
            self._removal.detach()
            self._removal = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Frames, (self.place, self.frames, self.compressed)

    def between(self, low: int, high: int) -> list[Frame]:
        bucket = attrgetter("bucket")
        return self.frames[bisect_left(self.frames, low, key=bucket) : bisect_left(self.frames, high, key=bucket)]

    def row_counts(self, low: int, high: int) -> list[int]:
        counts = [0] * (high - low)
        for frame in self.between(low, high):
            counts[frame.bucket - low] += frame.rows
        return counts

    def filled_buckets(self) -> list[int]:
        return list(dict.fromkeys(frame.bucket for frame in self.frames))

    def read(self, shape: Shape, low: int, high: int) -> Iterator[Batch]:
        for frame in self.between(low, high):
            data = self._load(frame)
            if self.compressed:
                import lz4.frame

                data = lz4.frame.decompress(data)
            yield from_frame(shape, data)

    def _load(self, frame: Frame) -> bytes:
        if isinstance(self.place, bytes):
            return self.place[frame.offset : frame.offset + frame.size]
        try:
            with open(self.place, "rb") as file:
                file.seek(frame.offset)
                data = file.read(frame.size)
        except FileNotFoundError:
            raise BlockLost(f"The scratch file {self.place} is gone.") from None
        if xxh3_64_intdigest(data) != frame.checksum:
            raise BlockLost(f"The scratch file {self.place} is damaged at byte {frame.offset}.")
        return data
