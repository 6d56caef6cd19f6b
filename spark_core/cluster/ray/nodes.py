"""The driver's view of a node: its shuffle service, and the files that it holds."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from spark_core.storage import Scratch
from spark_core.storage.frames import Frame, Frames, RemoteFile

from .fetching import REQUEST_BYTES, Request, ServiceLost, result_of
from .indexes import unpacked


class Node:
    """It lasts as long as its service. A node whose service is started anew is another Node."""

    scratch: Scratch

    def __init__(self, node_id: str, host: str, service: str, actor: Any) -> None:
        self.id, self.host, self.service, self.actor = node_id, host, service, actor
        self.is_lost = False
        self.files = self.executors = 0
        self.unwanted: deque[str] = deque()  # the garbage collector adds to this, on any thread

    def read(self, path: str, offset: int, size: int, is_compressed: bool) -> bytes:
        with self._reaching():
            return Request((self.service, is_compressed)).add(path, offset, size).send(self.actor).receive()

    def index_of(self, path: str, buckets: int) -> list[Frame]:
        with self._reaching():
            reply = self.actor.call.remote("indexes", [(path, buckets, 0, buckets)])
            return unpacked(result_of(reply, self.service, {})[0])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if self.is_lost:
                raise ServiceLost(self.service)
            yield
        except ServiceLost:
            self.is_lost = True
            raise

    def copy_here(self, files: list[tuple[str, int, str]]) -> None:
        """Files that a task has written for the driver: each one's path there, its size, and its path here."""
        for source, size, target in files:
            with open(target, "wb") as file:
                file.writelines(
                    self.read(source, offset, min(REQUEST_BYTES, size - offset), is_compressed=True)
                    for offset in range(0, size, REQUEST_BYTES)
                )


class NodeFile(RemoteFile):
    """The file is removed once no block names it."""

    def __init__(self, holder: Node, path: str, is_compressed: bool) -> None:
        self.holder, self.node, self.path, self.is_compressed = holder, holder.id, path, is_compressed
        holder.files += 1

    def __del__(self) -> None:
        self.holder.unwanted.append(self.path)

    def __str__(self) -> str:
        return f"{self.path} on {self.holder.host}"

    @property
    def is_lost(self) -> bool:
        return self.holder.is_lost

    def load(self, offset: int, size: int) -> bytes:
        return self.holder.read(self.path, offset, size, self.is_compressed)


class WideFrames(Frames):
    """Those of a block with many buckets. The driver asks for them only to send the block whole."""

    is_indexed = False

    def __init__(self, file: NodeFile, buckets: int) -> None:
        self.place = self._file = file
        self._buckets, self._removal = buckets, None

    @cached_property
    def frames(self) -> list[Frame]:  # type: ignore[override]
        return self._file.holder.index_of(self._file.path, self._buckets)
