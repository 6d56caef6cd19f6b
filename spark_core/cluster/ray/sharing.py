"""The driver's side of what many tasks need: closures, broadcast variables and added files."""

from __future__ import annotations

import asyncio
import os
import weakref
from collections import deque
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import count
from typing import Any

import lz4.frame
import ray

from spark_core.execution.closures import Frozen, Ready
from spark_core.execution.pipeline import Task
from spark_core.storage import Block, BlockLost, Scratch

from . import messages
from .fetching import ServiceLost
from .messages import Closure, Reduction
from .nodes import NodeFile

# A larger closure is not repeated in every task.
_INLINE_BYTES = 32 << 10
_PIECE_BYTES = 32 << 20


def _put(file: Any) -> list[Any]:
    return [ray.put(lz4.frame.compress(piece)) for piece in iter(partial(file.read, _PIECE_BYTES), b"")]


class Shared:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._keys = scratch, count()
        self._closures: weakref.WeakKeyDictionary[Frozen, Closure] = weakref.WeakKeyDictionary()
        self._blocks: weakref.WeakKeyDictionary[Frozen, list[Block]] = weakref.WeakKeyDictionary()
        self._large: dict[int, bytes] = {}
        self._dropped: deque[int] = deque()
        self._pieces: dict[tuple[str, Any], asyncio.Future[list[Any]]] = {}

    def pickled(self, task: Task) -> bytes:
        """Raises BlockLost if some of its input is known to be gone."""
        return messages.dumps(task, self._sent_block, self._sent_closure)

    def _sent_block(self, block: Block) -> Reduction:
        frames = block.frames or block.handle(0, block.buckets).frames
        assert frames is not None
        place = frames.place
        if isinstance(place, NodeFile):
            if place.is_lost:
                raise ServiceLost(place.holder.service, block.origin)
            holder = place.holder.service, place.is_compressed
            return messages.sent_block(block, frames if frames.is_indexed else None, holder, place.path)
        if isinstance(place, str) and self._scratch.holds(place):  # the driver's own rows go inside the message
            frames = frames.in_memory()
        assert isinstance(frames.place, str | bytes)
        return messages.sent_block(block, frames, None, frames.place)

    def _sent_closure(self, frozen: Frozen) -> Reduction:
        if frozen not in self._closures or any(block.is_lost for block in self._blocks[frozen]):
            key, (pickled, blocks) = next(self._keys), self._pickle(frozen)
            self._blocks[frozen], has_blocks = blocks, bool(blocks)
            is_large = len(pickled) > _INLINE_BYTES
            if is_large:
                self._large[key] = pickled
            self._closures[frozen] = Closure(key, None if is_large else pickled, frozen.is_outdated, has_blocks)
            weakref.finalize(frozen, self._dropped.append, key)
        return messages.received_closure, (self._closures[frozen],)

    def _pickle(self, frozen: Frozen) -> tuple[bytes, list[Block]]:
        """Also gives one of the blocks that it names for each node."""
        if not isinstance(frozen, Ready):
            return frozen.pickled, []
        blocks: dict[str | None, Block] = {}

        def sent_block(block: Block) -> Reduction:
            blocks[block.node] = block
            return self._sent_block(block)

        try:
            return messages.dumps(frozen.thaw(), sent_block, _nested, is_code=True), list(blocks.values())
        except BlockLost:
            raise
        except Exception:
            return frozen.pickled, []  # which raises, and names what cannot be pickled

    def locate(self, path: str) -> str:
        """The driver's own file of a broadcast variable that has been to a node."""
        paths = [os.path.join(folder, os.path.basename(path)) for folder in self._scratch.folders]
        return next(filter(os.path.exists, paths), path)

    async def pieces(self, topic: str, subject: Any) -> list[Any]:
        """Ray objects, made when a node first asks. A broadcast variable that was destroyed has none."""
        if (topic, subject) not in self._pieces:
            put = {"closure": self._put_closure, "broadcast": self._put_broadcast, "file": self._put_file}[topic]
            self._pieces[topic, subject] = asyncio.ensure_future(asyncio.to_thread(put, subject))
        return await self._pieces[topic, subject]

    def _put_closure(self, key: Any) -> list[Any]:
        return _put(BytesIO(self._large.pop(key)))

    def _put_broadcast(self, name: Any) -> list[Any]:
        if not self._scratch.holds(path := self.locate(name)):
            return []
        with open(path, "rb") as file:
            return _put(file)

    def _put_file(self, name: Any) -> list[Any]:
        import tarfile
        import tempfile

        with tempfile.TemporaryFile(dir=self._scratch.folders[0]) as file:
            with tarfile.open(fileobj=file, mode="w") as archive:
                archive.add(os.path.join(self._scratch.user_files, name), name)
            file.seek(0)
            return _put(file)

    def dropped_closures(self) -> Iterator[int]:
        while self._dropped:
            key = self._dropped.popleft()
            self._large.pop(key, None)
            self._pieces.pop(("closure", key), None)
            yield key

    def destroyed_broadcasts(self) -> Iterator[str]:
        for topic, name in list(self._pieces):
            if topic == "broadcast" and not self._scratch.holds(self.locate(name)):
                del self._pieces[topic, name]
                yield name


def _nested(frozen: Frozen) -> Reduction:
    return Frozen.received, (frozen.pickled, frozen.is_outdated)
