"""What a running task has to work with."""

from spark_core.errors import JobFailed
from spark_core.settings import Settings

from .store import BlockStore, Budget

# A thread that reruns more rows than this in CPython, and more than this share of its rows, is holding up the others.
RERUN_ROWS = 20_000
RERUN_SHARE = 1 / 16


class NeedsWorker(BaseException):
    """A task on a driver thread has met work for CPython. It has had no side effect, and starts again in a worker."""


class Cancelled(BaseException):
    """Nobody waits for this task any more."""


def too_large(what: str, budget: Budget) -> Exception:
    limit = f"more than the {budget.whole_bytes >> 20:,} MB that {budget.setting} allows for that"
    return JobFailed(f"{what} must be in memory all at once, and takes {limit}.", "UNABLE_TO_ACQUIRE_MEMORY")


class Workspace:
    def __init__(self, settings: Settings, budget: Budget, store: BlockStore, in_worker: bool) -> None:
        self.settings, self.budget, self.store, self.in_worker = settings, budget, store, in_worker
        self.batch_rows = settings.batch_rows
        self.is_cancelled = False
        self._compiled_rows = self._rerun_rows = 0

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def require_worker(self) -> None:
        """Called before anything that runs users' code, depends on the hash seed, or holds the GIL for every row."""
        if not self.in_worker:
            raise NeedsWorker

    def require_room(self, nbytes: int, what: str) -> None:
        if nbytes > self.budget.whole_bytes:
            raise too_large(what, self.budget)

    def count_reruns(self, rows: int, rerun: int) -> None:
        self._compiled_rows += rows
        self._rerun_rows += rerun
        if self._rerun_rows > max(RERUN_ROWS, RERUN_SHARE * self._compiled_rows):
            self.require_worker()
