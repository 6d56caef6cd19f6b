"""An executor on a node: the same slots, threads and workers as on a driver, fed by messages."""

from __future__ import annotations

import importlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import lz4.frame
import ray

from spark_core._kernels.definitions import add_definitions, definitions_since
from spark_core._kernels.pickling import follow_others_classes
from spark_core.aliasing import install_as_pyspark
from spark_core.execution.closures import Frozen, Ready
from spark_core.execution.pipeline import Running, Source
from spark_core.execution.wide import MOST_SENT_BUCKETS, Maker, segments_in
from spark_core.settings import Settings
from spark_core.storage import Block, BlockLost, Budget, Cancelled, Scratch, Segment
from spark_core.storage.frames import scratch_file

from ..failures import TaskFailure
from ..local import Executor, Slot
from . import indexes, messages, safety
from .fetching import Fetcher, Unindexed
from .messages import Closure, Holder, Surroundings


class _Attempt:
    """It runs on a thread of its own. Each call from the driver returns its next question, or its outcome."""

    def __init__(self) -> None:
        self.needs_workers = self.is_killed = False
        self.slot: Slot | None = None
        self.replies: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()

    def ask(self, topic: str, subject: Any) -> Any:
        self.replies.put(("ask", topic, subject))
        if isinstance(answer := self.answers.get(), BaseException):
            raise answer
        return answer

    def download(self, topic: str, subject: Any) -> Iterator[bytes]:
        """Ray brings each piece to a node once, however many of its executors ask."""
        return (lz4.frame.decompress(ray.get(piece)) for piece in self.ask(topic, subject))

    def check(self) -> None:
        if self.is_killed:
            raise Cancelled


class NodeExecutor:
    def __init__(
        self, settings: Settings, budget: Budget, scratch: Scratch, environment: dict[str, str], service: str
    ) -> None:
        safety.restore_home()
        os.environ.update(environment)
        follow_others_classes()
        self._scratch, self._service = scratch, service
        self._free: SimpleQueue[Slot] = SimpleQueue()
        for slot in Executor(settings, budget, scratch, environment).slots:
            self._free.put(slot)
        self._fetcher = Fetcher(scratch.new_path)
        self._attempts: dict[int, _Attempt] = {}
        self._closures: dict[int, Frozen] = {}
        self._resident: dict[str, Block] = {}  # what it has written, and keeps in memory too while there is room
        self._own_path = list(sys.path)
        self._surroundings: Surroundings | None = None
        self._loading, self._copying, self._killing = threading.Lock(), threading.Lock(), threading.Lock()
        self._current = threading.local()
        Running.files, Running.locate = scratch.user_files, lambda path: self._locate(self._current.attempt, path)

    def start(self, number: int, needs_workers: bool, released: list[int | str], *order: Any) -> tuple[Any, ...]:
        self.release(released)
        attempt = self._attempts.setdefault(number, _Attempt())
        attempt.needs_workers = needs_workers
        threading.Thread(target=self._serve, args=(number, attempt, *order), daemon=True).start()
        return attempt.replies.get()

    def answer(self, number: int, answer: Any) -> tuple[Any, ...]:
        attempt = self._attempts[number]
        attempt.answers.put(answer)
        return attempt.replies.get()

    def kill(self, number: int) -> None:
        attempt = self._attempts.setdefault(number, _Attempt())  # this call may overtake `start`
        with self._killing:
            attempt.is_killed = True
            if attempt.slot:
                attempt.slot.interrupt()

    def release(self, released: list[int | str]) -> None:
        """Closures and files that the driver no longer knows."""
        for name in released:
            if isinstance(name, int):
                self._closures.pop(name, None)
            else:
                self._resident.pop(name, None)

    def _serve(
        self,
        number: int,
        attempt: _Attempt,
        surroundings: Surroundings,
        definitions: list[Any],
        known: int,
        task: bytes,
    ) -> None:
        self._current.attempt, slot, outbox = attempt, self._free.get(), self._scratch.outbox(number)
        try:
            add_definitions(definitions)
            self._follow(surroundings, attempt)
            body = self._run(task, attempt, slot)
            paths = [os.path.join(folder, name) for folder, _, names in os.walk(outbox) for name in names]
            if paths:
                attempt.ask("outbox", [(path, os.path.getsize(path), path.removeprefix(outbox)) for path in paths])
        except BaseException as error:
            is_told = isinstance(error, BlockLost | TaskFailure | Cancelled)
            body = messages.dumps(error if is_told else TaskFailure.of(error), self._sent_block)
        shutil.rmtree(outbox, ignore_errors=True)
        with self._killing:
            attempt.slot = None
        self._free.put(slot)
        del self._attempts[number]
        attempt.replies.put(("done", attempt.needs_workers, definitions_since(known), body))

    def _run(self, pickled: bytes, attempt: _Attempt, slot: Slot) -> bytes:
        task = self._load(pickled, attempt)
        with self._killing:
            attempt.check()
            attempt.slot = slot
            slot.begin()
        return messages.dumps(slot.run(task, attempt, partial(self._answer_worker, attempt)), self._sent_block)

    def _answer_worker(self, attempt: _Attempt, topic: str, subject: Any) -> Any:
        return self._locate(attempt, subject) if topic == "locate" else attempt.ask(topic, subject)

    def _follow(self, surroundings: Surroundings, attempt: _Attempt) -> None:
        if surroundings == self._surroundings:
            return
        files = self._scratch.user_files
        for name in surroundings.files:
            self._copy(os.path.join(files, name), partial(attempt.download, "file", name), _unpack)
        added = [own for own in surroundings.path if own.startswith(surroundings.files_folder)]
        others = [own for own in surroundings.path if own not in added and own not in self._own_path]
        sys.path[:] = [*[own.replace(surroundings.files_folder, files, 1) for own in added], *self._own_path, *others]
        importlib.invalidate_caches()
        with suppress(OSError):  # it is there only if the nodes share it
            os.chdir(surroundings.folder)
        if surroundings.is_pyspark:
            install_as_pyspark()
        self._surroundings = surroundings

    def _locate(self, attempt: _Attempt, path: str) -> str:
        if self._scratch.holds(path):
            return path
        name = os.path.basename(path)
        own = os.path.join(self._scratch.folders[0], name)
        self._copy(own, partial(attempt.download, "broadcast", name), os.rename)
        return own

    def _copy(self, path: str, download: Callable[[], Iterator[bytes]], place: Callable[[str, str], None]) -> None:
        with self._copying:
            if not os.path.exists(path):
                with scratch_file(arrived := self._scratch.new_path("arrived")) as file:
                    file.writelines(download())
                if os.path.getsize(arrived):
                    place(arrived, path)
                else:
                    os.remove(arrived)

    def _load(self, pickled: bytes, attempt: _Attempt) -> Any:
        remote: list[tuple[Holder, Block]] = []

        def located(holder: Holder | None, block: Block) -> Block:
            assert block.frames is not None
            if holder and holder[0] != self._service:
                remote.append((holder, block))
            elif holder and (resident := self._resident.get(str(block.frames.place))):
                resident.origin = block.origin
                return resident
            return block

        def received_block(holder: Holder | None, place: Any, origin: Any, index: bytes | None, *facts: Any) -> Block:
            if holder and index is None:
                return messages.received_block(holder, Unindexed(holder, place), origin, index, *facts)
            return located(holder, messages.received_block(holder, place, origin, index, *facts))

        def received_partition(sides: list[Frozen], partition: int, partitions: int, make: Maker) -> Source:
            found = self._fetcher.look_up(list(segments_in([own.thaw() for own in sides], partition, partitions)))
            return make([Segment(located(holder, own.block), *own[1:]) for holder, own in found])

        value = messages.loads(
            pickled,
            received_block=received_block,
            received_partition=received_partition,
            received_closure=partial(self._closure, attempt),
        )
        if remote:
            self._fetcher.fetch(remote, attempt.check)
        return value

    def _closure(self, attempt: _Attempt, closure: Closure) -> Frozen:
        if closure.key not in self._closures:
            with self._loading:
                if closure.key not in self._closures:
                    pickled = closure.pickled or b"".join(attempt.download("closure", closure.key))
                    self._closures[closure.key] = (
                        Ready(*self._load(pickled, attempt))
                        if closure.has_blocks
                        else Frozen.received(pickled, closure.is_outdated)
                    )
        return self._closures[closure.key]

    def _sent_block(self, block: Block) -> messages.Reduction:
        """Leaves it with the node's service. A kept partition is mostly read here, so it is not compressed."""
        is_in_memory = block.frames is None
        frames = block.write(self._scratch.new_path("block"), compress=block.buckets > 1)
        block.give_away()
        if isinstance(frames.place, bytes):
            with scratch_file(path := self._scratch.new_path("block")) as file:
                file.write(frames.place)
        else:
            path = str(frames.place)
        if not self._scratch.holds(path):  # a checkpoint, in a folder that all nodes have
            return messages.sent_block(block, frames, None, path)
        if is_in_memory:
            self._resident[path] = block
        is_wide = block.buckets > MOST_SENT_BUCKETS
        if is_wide:
            indexes.append_index(path, frames.frames, block.buckets)
        holder = self._service, bool(frames.frames[0].is_compressed)
        # Few frames are sent all the same, or each of thousands of reducers would look for them in vain.
        is_left = is_wide and len(frames.frames) > MOST_SENT_BUCKETS // 2
        return messages.sent_block(block, None if is_left else frames, holder, path)


def _unpack(archive: str, target: str) -> None:
    """The file or folder appears whole, as the node's other executors may be looking."""
    shutil.unpack_archive(archive, unpacked := f"{archive}-unpacked", "tar", filter="tar")
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.rename(os.path.join(unpacked, os.path.basename(target)), target)
    except OSError:
        if not os.path.exists(target):
            raise
    shutil.rmtree(unpacked)
    os.remove(archive)
