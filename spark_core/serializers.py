"""The serializers that programs name or pass to `SparkContext`. They work, but the engine keeps rows in columns."""

import marshal
import pickle
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from spark_core.errors import PySparkPicklingError

__all__ = [
    "AutoBatchedSerializer",
    "BatchedSerializer",
    "CPickleSerializer",
    "CloudPickleSerializer",
    "CompressedSerializer",
    "FramedSerializer",
    "MarshalSerializer",
    "NoOpSerializer",
    "PickleSerializer",
    "Serializer",
    "UTF8Deserializer",
]


class Serializer:
    """Turns objects into bytes and back. Two serializers are equal if they are of one class and set up alike."""

    def dumps(self, obj: Any) -> bytes:
        raise NotImplementedError(f"{type(self).__name__} does not define dumps")

    def loads(self, obj: bytes) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define loads")

    def dump_stream(self, iterator: Iterable[Any], stream: BinaryIO) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define dump_stream")

    def load_stream(self, stream: BinaryIO) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define load_stream")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"


class FramedSerializer(Serializer):
    """Streams each object as four bytes of length, big-endian, and then its `dumps`."""

    def dump_stream(self, iterator: Iterable[Any], stream: BinaryIO) -> None:
        for frame in map(self.dumps, iterator):
            stream.write(len(frame).to_bytes(4))
            stream.write(frame)

    def load_stream(self, stream: BinaryIO) -> Iterator[Any]:
        while header := stream.read(4):
            length = int.from_bytes(header)
            frame = stream.read(length)
            if len(header) < 4 or len(frame) < length:
                raise EOFError("The stream ends in the middle of an object.")
            yield self.loads(frame)


class NoOpSerializer(FramedSerializer):
    """For objects that are bytes already."""

    def dumps(self, obj: bytes) -> bytes:
        return obj

    def loads(self, obj: bytes) -> bytes:
        return obj


class PickleSerializer(FramedSerializer):
    def dumps(self, obj: Any) -> bytes:
        return pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)

    def loads(self, obj: bytes, encoding: str = "bytes") -> Any:
        return pickle.loads(obj, encoding=encoding)


class CloudPickleSerializer(PickleSerializer):
    """Also pickles lambdas, closures and the classes that a script defines."""

    def dumps(self, obj: Any) -> bytes:
        import cloudpickle

        try:
            pickled: bytes = cloudpickle.dumps(obj, pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            raise PySparkPicklingError(f"Cannot pickle a {type(obj).__name__}: {error}") from error
        return pickled


CPickleSerializer = CloudPickleSerializer


class MarshalSerializer(FramedSerializer):
    """For Python's built-in types alone."""

    def dumps(self, obj: Any) -> bytes:
        return marshal.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return marshal.loads(obj)


class UTF8Deserializer(FramedSerializer):
    def __init__(self, use_unicode: bool = True) -> None:
        self.use_unicode = use_unicode

    def loads(self, obj: bytes) -> str | bytes:
        return obj.decode() if self.use_unicode else obj


class CompressedSerializer(FramedSerializer):
    """Compresses another serializer's bytes with zlib."""

    def __init__(self, serializer: Serializer) -> None:
        self.serializer = serializer

    def dumps(self, obj: Any) -> bytes:
        import zlib

        return zlib.compress(self.serializer.dumps(obj), 1)

    def loads(self, obj: bytes) -> Any:
        import zlib

        return self.serializer.loads(zlib.decompress(obj))


class BatchedSerializer(Serializer):
    """Streams lists of `batchSize` objects through another serializer; below 1, one list of them all."""

    UNLIMITED_BATCH_SIZE = -1
    UNKNOWN_BATCH_SIZE = 0

    def __init__(self, serializer: Serializer, batchSize: int = UNLIMITED_BATCH_SIZE) -> None:
        self.serializer = serializer
        self.batchSize = batchSize

    def dumps(self, obj: Any) -> bytes:
        return self.serializer.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return self.serializer.loads(obj)

    def _batches(self, rows: Iterator[Any]) -> Iterator[list[Any]]:
        while batch := list(islice(rows, self.batchSize if self.batchSize > 0 else None)):
            yield batch

    def dump_stream(self, iterator: Iterable[Any], stream: BinaryIO) -> None:
        self.serializer.dump_stream(self._batches(iter(iterator)), stream)

    def load_stream(self, stream: BinaryIO) -> Iterator[Any]:
        return chain.from_iterable(self.serializer.load_stream(stream))


class AutoBatchedSerializer(BatchedSerializer):
    """Makes lists of about `bestSize` bytes, judged by the first object of each."""

    def __init__(self, serializer: Serializer, bestSize: int = 1 << 16) -> None:
        super().__init__(serializer, self.UNKNOWN_BATCH_SIZE)
        self.bestSize = bestSize

    def _batches(self, rows: Iterator[Any]) -> Iterator[list[Any]]:
        for first in rows:
            yield [first, *islice(rows, self.bestSize // len(self.dumps([first])))]

    def __repr__(self) -> str:
        return f"AutoBatchedSerializer({self.serializer!r})"
