"""Hadoop's compression codecs, found by a file's suffix or by class name."""

import io
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol, cast

from spark_core.errors import CorruptFile, PySparkNotImplementedError
from spark_core.sources.hadoop_blocks import LZ4, SNAPPY, BlockCompressor, BlockReader
from spark_core.sources.places import open_file

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_PACKAGE = "org.apache.hadoop.io.compress."
_BUFFER_BYTES = 1 << 18
_GZIP_WINDOW = 31  # how zlib is asked for gzip's header
_LACKING = {".zst": "ZStandardCodec", ".lzo": "LzopCodec"}


class _Compressor(Protocol):
    def compress(self, data: "ReadableBuffer", /) -> bytes: ...
    def flush(self) -> bytes: ...


class Codec(NamedTuple):
    class_name: str
    suffix: str
    new_compressor: Callable[[], _Compressor]
    new_reader: Callable[[BinaryIO], io.IOBase]

    def open_output(self, path: str) -> BinaryIO:
        return io.BufferedWriter(_CompressingFile(open(path, "wb"), self.new_compressor()), _BUFFER_BYTES)

    def compress(self, data: bytes | bytearray) -> bytes:
        compressor = self.new_compressor()
        return compressor.compress(data) + compressor.flush()

    def decompressing(self, file: BinaryIO, path: str) -> BinaryIO:
        """The decompressed bytes of `file`, which it closes. Errors name `path`."""
        return io.BufferedReader(_DecompressingFile(file, self.new_reader(file), path), _BUFFER_BYTES)

    def decompress(self, data: bytes, path: str) -> bytes:
        with _DecompressingFile(file := io.BytesIO(data), self.new_reader(file), path) as stream:
            return stream.readall()


class _CompressingFile(io.RawIOBase):
    def __init__(self, file: BinaryIO, compressor: _Compressor) -> None:
        self._file = file
        self._compressor = compressor

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        self._file.write(self._compressor.compress(data))
        return memoryview(data).nbytes

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file:
                self._file.write(self._compressor.flush())


class _DecompressingFile(io.RawIOBase):
    """Turns each library's way of reporting damage into CorruptFile."""

    def __init__(self, file: BinaryIO, reader: io.IOBase, path: str) -> None:
        self._file = file
        self._reader = cast("io.RawIOBase", reader)
        self._path = path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int | None:
        import zlib

        try:
            return self._reader.readinto(buffer)
        except (OSError, EOFError, zlib.error) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise CorruptFile(f"Cannot decompress {self._path}: {error}") from None

    def close(self) -> None:
        super().close()
        self._reader.close()
        self._file.close()


class _InflatingFile(io.RawIOBase):
    """Reads zlib streams, one after another. The standard library has such a reader for gzip and bzip2 only."""

    def __init__(self, file: BinaryIO) -> None:
        import zlib

        self._file = file
        self._new_stream = zlib.decompressobj
        self._stream: zlib._Decompress | None = None

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        while True:
            stream = self._stream
            pending = stream and (stream.unused_data if stream.eof else stream.unconsumed_tail)
            compressed = pending or self._file.read(_BUFFER_BYTES)
            if stream is None or stream.eof:
                if not compressed:
                    return 0
                stream = self._stream = self._new_stream()
            if data := stream.decompress(compressed, len(view)):
                view[: len(data)] = data
                return len(data)
            if not compressed and not stream.eof:
                raise EOFError("the file ends in the middle of the compressed data")


def _zlib_compressor(window: int = 15) -> _Compressor:
    import zlib

    return zlib.compressobj(wbits=window)


def _gzip_compressor() -> _Compressor:
    return _zlib_compressor(_GZIP_WINDOW)


def _gzip_reader(file: BinaryIO) -> io.IOBase:
    import gzip

    return gzip.GzipFile(fileobj=file, mode="rb")


def _bzip2_compressor() -> _Compressor:
    import bz2

    return bz2.BZ2Compressor()


def _bzip2_reader(file: BinaryIO) -> io.IOBase:
    import bz2

    return bz2.BZ2File(file)


CODECS = (
    Codec(_PACKAGE + "GzipCodec", ".gz", _gzip_compressor, _gzip_reader),
    Codec(_PACKAGE + "BZip2Codec", ".bz2", _bzip2_compressor, _bzip2_reader),
    Codec(_PACKAGE + "DefaultCodec", ".deflate", _zlib_compressor, _InflatingFile),
    Codec(_PACKAGE + "DeflateCodec", ".deflate", _zlib_compressor, _InflatingFile),
    Codec(_PACKAGE + "SnappyCodec", ".snappy", partial(BlockCompressor, SNAPPY), partial(BlockReader, SNAPPY)),
    Codec(_PACKAGE + "Lz4Codec", ".lz4", partial(BlockCompressor, LZ4), partial(BlockReader, LZ4)),
)
_BY_SUFFIX = {codec.suffix: codec for codec in CODECS}


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_compressed(path: str) -> bool:
    """Whether the name has the suffix of a Hadoop codec, be it one that we lack."""
    suffix = _suffix(path)
    return suffix in _BY_SUFFIX or suffix in _LACKING


def open_input(path: str) -> BinaryIO:
    """The file's bytes, decompressed if its suffix names a codec."""
    suffix = _suffix(path)
    if suffix in _LACKING:
        raise PySparkNotImplementedError(
            f"Cannot read {path}: spark-core does not have {_LACKING[suffix]}. It reads {', '.join(_BY_SUFFIX)}."
        )
    file = open_file(path)
    return _BY_SUFFIX[suffix].decompressing(file, path) if suffix in _BY_SUFFIX else file


def codec_named(class_name: str) -> Codec:
    for codec in CODECS:
        if codec.class_name == class_name:
            return codec
    names = ", ".join(codec.class_name for codec in CODECS)
    raise PySparkNotImplementedError(f"spark-core does not have the codec {class_name}. It has {names}.")
