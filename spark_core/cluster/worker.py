"""A worker process: it runs the tasks that need CPython, one at a time."""

import gc
import importlib
import os
import signal
import sys
import threading
from functools import partial
from typing import Any

from spark_core._kernels.memory import limit_idle_memory
from spark_core._kernels.pickling import follow_others_classes
from spark_core.aliasing import install_as_pyspark
from spark_core.execution.pipeline import Running, Scope
from spark_core.storage import BlockLost, BlockStore

from .channel import Channel
from .failures import TaskFailure

# Rows are mostly containers that die young by their reference count; looking for cycles every 700 of them is waste.
_ALLOCATIONS_PER_COLLECTION = 50_000


def _end_with_driver(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    incoming, outgoing, lifeline = map(int, sys.argv[1:4])
    for descriptor in (incoming, outgoing, lifeline):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_end_with_driver, args=(lifeline,), daemon=True).start()
    follow_others_classes()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    channel = Channel(incoming, outgoing)
    try:
        settings, budget, scratch = channel.receive()
        limit_idle_memory(budget.resting_bytes // budget.slots)
        # What a worker holds counts against its task's part of the budget.
        store = BlockStore(scratch, budget.held_bytes)
        Running.files = scratch.user_files
        while True:
            _follow_driver(*channel.receive())
            _run_task(channel, Scope(settings, budget, store, in_worker=True))
    except EOFError:
        return


def _follow_driver(path: list[str], folder: str, is_pyspark: bool) -> None:
    if is_pyspark:
        install_as_pyspark()
    sys.path[:] = path
    importlib.invalidate_caches()
    os.chdir(folder)


def _run_task(channel: Channel, scope: Scope) -> None:
    def ask(topic: str, subject: Any) -> Any:
        channel.send("ask", topic, subject)
        return channel.receive()[0]

    scope.gather = partial(ask, "gather")
    Running.locate = lambda path: path if scope.store.scratch.holds(path) else ask("locate", path)
    Running.scope = scope
    try:
        try:
            (task,) = channel.receive()
            output = task.run(scope)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
        channel.send("done", output, scope.accumulated, scope.notices)
        for blocks in output.blocks:
            for block in blocks:
                block.give_away()
    except BlockLost as lost:
        channel.send("failed", lost)
    except BaseException as error:
        channel.send("failed", TaskFailure.of(error))
    finally:
        Running.scope = None
