"""Reads blocks from shuffle services: many ranges in each request, and only so many bytes on their way at once."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any, cast

import lz4.frame
import ray
from ray.exceptions import RayError

from spark_core.storage import Block, BlockLost, Segment
from spark_core.storage.frames import Frames, scratch_file

from .indexes import unpacked
from .messages import Holder
from .service import Range

REQUEST_BYTES = 4 << 20
_REQUESTS_IN_FLIGHT = 6
_CHECK_SECONDS = 0.2


class ServiceLost(BlockLost):
    """A shuffle service does not answer, so all its blocks are gone."""

    def __init__(self, service: str, origin: tuple[int, int] | None = None) -> None:
        super().__init__("A node that held rows was lost.", origin)
        self.service = service

    def __reduce__(self) -> tuple[Any, ...]:
        return ServiceLost, (self.service, self.origin)


class Request:
    """Ranges of one service's files. What was written without LZ4 is compressed for the way."""

    def __init__(self, holder: Holder) -> None:
        self.service, self._is_compressed = holder
        self.ranges: list[Range] = []
        self.size = 0
        self.origins: dict[str, tuple[int, int] | None] = {}
        self.reply: Any = None

    def add(self, path: str, offset: int, size: int) -> Request:
        self.size += size
        if self.ranges and (last := self.ranges[-1])[0] == path and last[1] + last[2] == offset:
            self.ranges[-1] = path, last[1], last[2] + size
        else:
            self.ranges.append((path, offset, size))
        return self

    def send(self, actor: Any) -> Request:
        self.reply = actor.call.remote("read", self.ranges, not self._is_compressed)
        return self

    def receive(self) -> bytes:
        reply, self.reply = self.reply, None
        data = result_of(reply, self.service, self.origins)
        return data if self._is_compressed else lz4.frame.decompress(data)


def result_of(reply: Any, service: str, origins: dict[str, tuple[int, int] | None]) -> Any:
    try:
        result = ray.get(reply)
    except RayError:
        raise ServiceLost(service, next(iter(origins.values()), None)) from None
    if isinstance(result, str):
        raise BlockLost(f"The scratch file {result} is gone or cut short.", origins.get(result))
    return result


class Unindexed(Frames):
    """An executor's note of where a block with many buckets lies."""

    is_indexed = False

    def __init__(self, holder: Holder, path: str) -> None:
        super().__init__(path, [])
        self.holder, self.path = holder, path


class _Copy(str):
    """The path of fetched frames. The file goes with the last block that names it."""

    __slots__ = ("__weakref__",)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


class Fetcher:
    """An executor's. A task's remote input goes into one local file, which a worker can read as well as a thread."""

    def __init__(self, new_path: Callable[[str], str]) -> None:
        self._new_path = new_path
        self._actors: dict[str, Any] = {}

    def fetch(self, wanted: list[tuple[Holder, Block]], check: Callable[[], None]) -> None:
        """Each block names a file of a service, and afterwards names the copy."""
        blocks_of: dict[Holder, list[Block]] = {}
        for holder, block in wanted:
            blocks_of.setdefault(holder, []).append(block)
        path, end, queues = self._new_path("fetched"), 0, []
        weakref.finalize(copy := _Copy(path), _remove, path)
        for holder, blocks in blocks_of.items():
            queues.append(queue := list[tuple[int, Request]]())
            for block in blocks:
                frames, moved = block.frames, []
                assert frames is not None
                assert isinstance(frames.place, str)
                for frame in frames.frames:
                    moved.append(frame._replace(offset=end))
                    if frame.size:
                        if not queue or queue[-1][1].size >= REQUEST_BYTES:
                            queue.append((end, Request(holder)))
                        queue[-1][1].add(frames.place, frame.offset, frame.size).origins[frames.place] = block.origin
                        end += frame.size
                frames.place, frames.frames = copy, moved
        # One request to each node in turn, so that no node's link is the only one busy.
        in_turn = [own for turn in zip_longest(*queues) for own in turn if own]
        with scratch_file(path) as file:
            for (offset, _), data in zip(in_turn, self._replies([own for _, own in in_turn], check), strict=True):
                file.seek(offset)
                file.write(data)

    def _replies(self, requests: list[Request], check: Callable[[], None]) -> Iterator[bytes]:
        waiting, sent = deque(requests), deque[Request]()
        while waiting or sent:
            while waiting and len(sent) < _REQUESTS_IN_FLIGHT:
                request = waiting.popleft()
                sent.append(request.send(self._actor_for(request.service, request.origins)))
            check()
            if ray.wait([sent[0].reply], timeout=_CHECK_SECONDS)[0]:
                yield sent.popleft().receive()

    def look_up(self, segments: list[Segment]) -> Iterator[tuple[Holder, Segment]]:
        """Gives those that have rows, with their frames. It asks each node once."""
        places = [cast(Unindexed, segment.block.frames) for segment in segments]
        wanted: dict[str, list[tuple[str, int, int, int]]] = {}
        origins: dict[str, dict[str, tuple[int, int] | None]] = {}
        for place, (block, low, high, _) in zip(places, segments, strict=True):
            wanted.setdefault(place.holder[0], []).append((place.path, block.buckets, low, high))
            origins.setdefault(place.holder[0], {})[place.path] = block.origin
        replies = {own: self._actor_for(own, origins[own]).call.remote("indexes", wanted[own]) for own in wanted}
        indexes = {own: iter(result_of(reply, own, origins[own])) for own, reply in replies.items()}
        for place, segment in zip(places, segments, strict=True):
            if index := next(indexes[place.holder[0]]):
                block = segment.block.with_frames(Frames(place.path, unpacked(index)))
                yield place.holder, Segment(block, *segment[1:])

    def _actor_for(self, service: str, origins: dict[str, tuple[int, int] | None]) -> Any:
        if service not in self._actors:
            try:
                self._actors[service] = ray.get_actor(service)
            except ValueError:
                raise ServiceLost(service, next(iter(origins.values()))) from None
        return self._actors[service]
