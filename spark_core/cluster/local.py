"""This machine's slots. A task starts on its slot's thread, and moves to the slot's worker if it needs CPython."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Protocol

from spark_core._kernels.memory import limit_idle_memory
from spark_core.aliasing import is_installed
from spark_core.execution.pipeline import Output, Scope, Task
from spark_core.settings import Settings
from spark_core.storage import BlockLost, BlockStore, Budget, Cancelled, NeedsWorker, Scratch

from .channel import Channel
from .failures import TaskFailure

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_BOOT = "import sys; sys.path[:] = sys.argv[4:]; from spark_core.cluster.worker import main; main()"

# Puts a running task's question to the driver: a topic, such as "gather", and a subject.
Ask = Callable[[str, Any], Any]


class Completed(NamedTuple):
    output: Output
    accumulated: dict[int, Any]
    notices: dict[Any, int]
    result_bytes: int


class Placement(Protocol):
    needs_workers: bool


class Executor:
    """The slots, and the memory and scratch folders that they share."""

    def __init__(self, settings: Settings, budget: Budget, scratch: Scratch, environment: dict[str, str]) -> None:
        self.settings, self.budget, self.scratch, self.environment = settings, budget, scratch, environment
        self.store = BlockStore(self.scratch, self.budget.stored_bytes)
        self.slots = [Slot(self) for _ in range(budget.slots)]
        limit_idle_memory(self.budget.idle_bytes)

    def new_scope(self) -> Scope:
        return Scope(self.settings, self.budget, self.store, in_worker=False)

    def stop(self) -> None:
        for slot in self.slots:
            slot.end_worker()
        self.scratch.remove()
        limit_idle_memory(0)


def _pipe(theirs: ExitStack, ours: ExitStack, is_read_there: bool) -> tuple[int, int]:
    """The worker's end and the driver's."""
    there, here = os.pipe() if is_read_there else reversed(os.pipe())
    theirs.callback(os.close, there)
    ours.callback(os.close, here)
    return there, here


class Worker:
    """A fresh interpreter, never a fork: libraries in the driver may have started threads."""

    def __init__(self, executor: Executor) -> None:
        import subprocess

        with ExitStack() as ours, ExitStack() as others:  # all are closed if file handles run out halfway
            (task_read, task_write), (reply_write, reply_read), (lifeline_read, self._lifeline) = (
                _pipe(others, ours, is_read_there) for is_read_there in (True, False, True)
            )
            theirs = (task_read, reply_write, lifeline_read)
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, *map(str, theirs), *map(str, sys.path), _ROOT],
                env={"OMP_NUM_THREADS": "1", **os.environ, **executor.environment, "PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=2,  # as in Spark, what tasks print stays out of the program's own output
                pass_fds=theirs,
                start_new_session=True,  # Ctrl-C is the driver's to act on
            )
            ours.pop_all()
        self.channel = Channel(reply_read, task_write)
        self.channel.send(executor.settings, executor.budget, executor.scratch)

    def kill(self) -> None:
        """Ends the worker, and the commands that its task has started."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> int:
        self.kill()
        self.channel.close()
        os.close(self._lifeline)
        return self.process.wait()


class Slot:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._lock = threading.Lock()
        self._worker: Worker | None = None
        self._scope: Scope | None = None
        self._is_in_worker = False

    def begin(self) -> None:
        self._scope = self._executor.new_scope()

    def interrupt(self) -> None:
        with self._lock:
            if self._scope:
                self._scope.is_cancelled = True
            if self._worker and self._is_in_worker:
                self._worker.kill()

    def end_worker(self) -> int:
        with self._lock:
            worker, self._worker = self._worker, None
        return worker.close() if worker else 0

    def run(self, task: Task, placement: Placement, ask: Ask) -> Completed:
        """Raises TaskFailure, BlockLost or Cancelled."""
        scope = self._scope
        assert scope is not None
        try:
            if not placement.needs_workers:
                with suppress(NeedsWorker):
                    output = task.run(scope)
                    return Completed(output, {}, scope.notices, _batch_bytes(output.value))
                placement.needs_workers = True
            return self._run_in_worker(task, scope, ask)
        except (BlockLost, TaskFailure):
            raise
        except Exception as error:
            raise TaskFailure.of(error) from None
        finally:
            self._scope = None

    def _run_in_worker(self, task: Task, scope: Scope, ask: Ask) -> Completed:
        if self._worker and self._worker.process.poll() is not None:
            self.end_worker()
        worker = self._worker or Worker(self._executor)
        with self._lock:
            self._worker = worker
            scope.check()
            self._is_in_worker = True
        try:
            worker.channel.send(sys.path, working_folder(), is_installed())
            worker.channel.send(task)
            while (reply := worker.channel.receive())[0] == "ask":
                worker.channel.send(ask(*reply[1:]))
        except (EOFError, BrokenPipeError):
            with suppress(Exception):
                worker.process.wait(1)  # so that its own status is told, not our signal
            status = self.end_worker()
            scope.check()
            raise TaskFailure([([], _why_it_ended(status))], None, None) from None
        except BaseException:
            self.end_worker()  # it is in the middle of an exchange
            raise
        finally:
            with self._lock:
                self._is_in_worker = False
        if scope.is_cancelled:  # the signal may have been sent
            self.end_worker()
            raise Cancelled
        if reply[0] == "failed":
            raise reply[1]
        return Completed(reply[1], reply[2], reply[3], worker.channel.received_bytes)


def working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # the program has removed it
        return os.sep


def _batch_bytes(value: Any) -> int:
    return sum(part.nbytes for part in value if hasattr(part, "slice")) if type(value) is list else 0


def _why_it_ended(status: int) -> str:
    if status >= 0:
        return f"Its Python worker exited with status {status}."
    hint = " The system may have run out of memory." if status == -signal.SIGKILL else ""
    return f"Its Python worker was ended by {signal.Signals(-status).name}.{hint}"
