"""Room on the stack for deep plans. Programs chain thousands of calls, and the planner's passes recurse."""

import sys
import threading
from types import TracebackType

from . import AnalysisException

# Calls between Python functions take no native stack. This is some 8,000 steps of a plan or levels of an expression.
MOST_FRAMES = 120_000


class _DeepRecursion:
    def __init__(self) -> None:
        self._lock, self._users, self._usual = threading.Lock(), 0, 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._usual, MOST_FRAMES))
            self._users += 1

    def __exit__(self, kind: type[BaseException] | None, *_details: BaseException | TracebackType | None) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._usual)
        if kind is RecursionError:
            raise AnalysisException(
                "This query has more than about 8,000 steps or operators on top of each other. "
                "Call localCheckpoint() every thousand steps or so.",
                "FAILED_TO_PARSE_TOO_COMPLEX",
            ) from None


deep_recursion = _DeepRecursion()
