"""Tasks and their results as bytes. Blocks and closures are named in them, and each side says what a name means."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any, NamedTuple

from spark_core._kernels.definitions import TokenPickler
from spark_core._kernels.pickling import CodePickler, CodeUnpickler
from spark_core.columnar import Shape
from spark_core.columnar.collecting import collector_paused
from spark_core.execution.closures import Frozen
from spark_core.execution.pipeline import Source
from spark_core.execution.wide import WidePartition
from spark_core.storage import Block
from spark_core.storage.frames import Frames

from . import indexes

Reduction = tuple[Callable[..., Any], tuple[Any, ...]]
Holder = tuple[str, bool]  # the name of a file's service, and whether LZ4 has been tried on the file


class Closure(NamedTuple):
    """Frozen operators, which an executor loads once for all tasks. A large pickle is left out, and asked for."""

    key: int
    pickled: bytes | None
    is_outdated: bool
    has_blocks: bool


class Surroundings(NamedTuple):
    """What of the driver's state its tasks see."""

    path: list[str]
    folder: str
    is_pyspark: bool
    files_folder: str
    files: list[str]


def sent_block(block: Block, frames: Frames | None, holder: Holder | None, place: str | bytes) -> Reduction:
    """Without `frames`, the index stays in the file."""
    index = indexes.packed(frames.frames) if frames else None
    return received_block, (holder, place, block.origin, index, block.shape, block.buckets, block.rows, block.nbytes)


def received_block(
    _holder: Holder | None,
    place: Any,
    origin: tuple[int, int] | None,
    index: bytes | None,
    shape: Shape,
    buckets: int,
    rows: int,
    nbytes: int,
) -> Block:
    frames = place if isinstance(place, Frames) else Frames(place, indexes.unpacked(index or b""))
    block = Block(shape, buckets, rows, nbytes, frames)
    block.origin = origin
    return block


def received_closure(_closure: Closure) -> Frozen:
    raise pickle.UnpicklingError("Only an executor can load a task.")


def received_partition(*_details: Any) -> Source:
    raise pickle.UnpicklingError("Only an executor can load a task.")


class _Reducing:
    reduce_block: Callable[[Block], Reduction]
    reduce_frozen: Callable[[Frozen], Reduction] | None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is Block:
            return self.reduce_block(value)
        if type(value) is WidePartition:
            carriers = [side.carrier for side in value.sides]
            return received_partition, (carriers, value.partition, value.partitions, value.make)
        if self.reduce_frozen and isinstance(value, Frozen):
            return self.reduce_frozen(value)
        return super().reducer_override(value)  # type: ignore[misc]


class _MessagePickler(_Reducing, TokenPickler):
    pass


class _OperatorPickler(_Reducing, CodePickler):
    pass


def dumps(
    value: Any,
    reduce_block: Callable[[Block], Reduction],
    reduce_frozen: Callable[[Frozen], Reduction] | None = None,
    is_code: bool = False,
) -> bytes:
    """Classes that cannot be imported go whole in code, and otherwise as their tokens."""
    file = BytesIO()
    pickler = (_OperatorPickler if is_code else _MessagePickler)(file)
    pickler.reduce_block, pickler.reduce_frozen = reduce_block, reduce_frozen
    try:
        pickler.dump(value)
    finally:
        pickler.clear_memo()  # a pickler is in a cycle, and would keep the blocks until the next collection
    return file.getvalue()


class _Unpickler(CodeUnpickler):
    makers: Mapping[str, Callable[..., Any]]

    def find_class(self, module: str, name: str) -> Any:
        return self.makers[name] if module == __name__ and name in self.makers else super().find_class(module, name)


def loads(data: bytes, **makers: Callable[..., Any]) -> Any:
    """`makers` take the place of the `received_` functions."""
    unpickler = _Unpickler(BytesIO(data))
    unpickler.makers = makers
    with collector_paused():
        return unpickler.load()
