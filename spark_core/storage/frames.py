"""A block outside native memory: checksummed frames, in a scratch file or, if few, in a message."""

import errno
import os
import weakref
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import groupby
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple, Self

from xxhash import xxh3_64_intdigest

from spark_core._kernels.frames import from_frame, to_frame
from spark_core.columnar import Batch, Shape
from spark_core.errors import JobFailed

# LZ4 takes five times as long as a plain write, so it must at least halve the rows.
_USEFUL_RATIO, _FRAMES_BETWEEN_TRIES = 0.5, 32
_MOST_COMPRESSED = 1 << 30  # an LZ4 block holds under 2 GB
_READ_BYTES, _REMOTE_READ_BYTES = 1 << 19, 1 << 22  # small frames are read together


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
    is_compressed: bool


class RemoteFile:
    """A file on a node of the cluster, as the driver knows it."""

    node: str

    @property
    def is_lost(self) -> bool:
        raise NotImplementedError

    def load(self, offset: int, size: int) -> bytes:
        raise NotImplementedError


def _write(file: BinaryIO, batches: Iterable[tuple[int, Batch]], compress: bool) -> list[Frame]:
    frames, offset, next_try = list[Frame](), 0, 0
    for bucket, batch in batches:
        data: bytes | memoryview = to_frame(batch)
        if is_compressed := compress and len(frames) >= next_try and len(data) < _MOST_COMPRESSED:
            import lz4.block

            size, data = len(data), lz4.block.compress(data)
            next_try = 0 if len(data) < _USEFUL_RATIO * size else len(frames) + _FRAMES_BETWEEN_TRIES
        file.write(data)
        frames.append(Frame(bucket, len(batch), offset, len(data), xxh3_64_intdigest(data), is_compressed))
        offset += len(data)
    return frames


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


@contextmanager
def scratch_file(path: str) -> Iterator[BinaryIO]:
    """A new file, which is whole or is removed."""
    try:
        with open(path, "xb", buffering=1 << 18) as file:
            yield file
    except BaseException as error:
        _remove(path)
        if isinstance(error, OSError):
            advice = "Raise `ulimit -n`" if error.errno == errno.EMFILE else "Set spark.local.dir to a disk with room"
            raise JobFailed(f"The scratch file {path} could not be written: {error.strerror}. {advice}.") from None
        raise


class Frames:
    """`place` is a file, or the bytes themselves. The process that owns the file removes it with this object.

    A frame of size 0 stands for rows that its reader will skip, and that were left behind.
    """

    is_indexed = True  # or else only its node has `frames` at hand

    def __init__(self, place: str | bytes | RemoteFile, frames: list[Frame]) -> None:
        self.place, self.frames = place, frames
        self._removal: weakref.finalize[Any, Any] | None = None

    @classmethod
    def in_message(cls, batches: Iterable[tuple[int, Batch]]) -> Self:
        file = BytesIO()
        frames = _write(file, batches, compress=False)
        return cls(file.getvalue(), frames)

    @classmethod
    def in_file(cls, path: str, batches: Iterable[tuple[int, Batch]], compress: bool) -> Self:
        # Nobody learns the path before the file is whole, so it needs no rename.
        with scratch_file(path) as file:
            written = cls(path, _write(file, batches, compress))
        written.own()
        return written

    def in_memory(self) -> "Frames":
        start, end = (self.frames[0].offset, self.frames[-1].offset + self.frames[-1].size) if self.frames else (0, 0)
        return Frames(self._load(start, end - start), [own._replace(offset=own.offset - start) for own in self.frames])

    def own(self) -> None:
        if isinstance(self.place, str) and self._removal is None:
            self._removal = weakref.finalize(self, _remove, self.place)
            self._removal.atexit = False

    def disown(self) -> None:
        if self._removal:
            self._removal.detach()
            self._removal = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Frames, (self.place, self.frames)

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

    def only_rows(self, low: int, high: int, start: int, end: int) -> "Frames":
        """These buckets, for a reader of some of their rows."""
        frames, before = [], 0
        for frame in self.between(low, high):
            frames.append(frame if max(start, before) < min(end, before + frame.rows) else frame._replace(size=0))
            before += frame.rows
        return Frames(self.place, frames)

    def read(self, shape: Shape, low: int, high: int, skipped: int = 0) -> Iterator[Batch]:
        wanted, first = self.between(low, high), 0
        while first < len(wanted) and wanted[first].rows <= skipped:
            skipped, first = skipped - wanted[first].rows, first + 1
        wanted = [frame for frame in wanted[first:] if frame.size]
        step = _REMOTE_READ_BYTES if isinstance(self.place, RemoteFile) else _READ_BYTES
        for _, group in groupby(wanted, lambda frame: (frame.offset - wanted[0].offset) // step):
            frames = list(group)
            start = frames[0].offset
            stretch = memoryview(self._load(start, frames[-1].offset + frames[-1].size - start))
            for frame in frames:
                data = stretch[frame.offset - start :][: frame.size]
                if xxh3_64_intdigest(data) != frame.checksum:
                    raise BlockLost(f"The scratch file {self.place!s} is damaged at byte {frame.offset}.")
                if frame.is_compressed:
                    import lz4.block

                    data = lz4.block.decompress(data)
                batch = from_frame(shape, data)
                yield batch.slice(skipped, len(batch)) if skipped else batch
                skipped = 0

    def _load(self, offset: int, size: int) -> bytes:
        if isinstance(self.place, bytes):
            return self.place[offset : offset + size]
        if isinstance(self.place, RemoteFile):
            return self.place.load(offset, size)
        try:
            with open(self.place, "rb", buffering=1 << 9) as file:
                file.seek(offset)
                return file.read(size)
        except FileNotFoundError:
            raise BlockLost(f"The scratch file {self.place} is gone.") from None
