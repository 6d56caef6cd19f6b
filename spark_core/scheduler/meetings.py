"""Where the tasks of a barrier stage wait for each other."""

import threading
from collections.abc import Callable

from spark_core.cluster.local import Completed
from spark_core.errors import JobFailed

Answer = Callable[[list[str] | JobFailed], object]


class Meeting:
    """It blocks nobody: each task leaves a function, which is given all tasks' messages or an error."""

    def __init__(self, hosts: dict[int, str]) -> None:
        self.hosts = tuple(hosts[task] for task in sorted(hosts))
        self._lock = threading.Lock()
        self._arrived: dict[int, tuple[str, Answer]] = {}
        self._results: dict[int, Completed] = {}
        self._has_ended = False

    def arrive(self, task: int, message: str, answer: Answer) -> None:
        with self._lock:
            self._arrived[task] = message, answer
            self._answer()

    def end(self) -> None:
        """One of the tasks has ended, so all can never meet again."""
        with self._lock:
            self._has_ended = True
            self._answer()

    def _answer(self) -> None:
        if self._has_ended or len(self._arrived) == len(self.hosts):
            arrived, self._arrived = self._arrived, {}
            messages = [arrived[task][0] for task in sorted(arrived)]
            ended = "A task of a barrier stage ended while others waited for it at a barrier."
            for _, answer in arrived.values():
                answer(JobFailed(ended) if self._has_ended else messages)

    def finish(self, task: int, result: Completed) -> dict[int, Completed]:
        """All results, once the last is in. If one task fails all run again, so until then none counts."""
        self._results[task] = result
        return self._results if len(self._results) == len(self.hosts) else {}
