"""A task's error, told as the user's own traceback and the record that caused it."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from pickle import PicklingError

from spark_core._kernels.interpreting import RECORD
from spark_core.errors import JobFailed, Py4JJavaError, PySparkException

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_RECORD_CHARACTERS = 500

Frame = tuple[str, int, str]


class TaskFailure(Exception):
    """Picklable whatever was raised. Source lines are looked up on the driver, which knows those of notebooks too."""

    def __init__(self, chain: list[tuple[list[Frame], str]], record: str | None, own: Exception | None) -> None:
        super().__init__(chain, record, own)
        self.chain, self.record, self.own = chain, record, own

    @classmethod
    def of(cls, error: BaseException) -> TaskFailure:
        errors = list(_causes(error))
        record = next((_shown(vars(error)[RECORD]) for error in errors if RECORD in vars(error)), None)
        is_ours = isinstance(error, Py4JJavaError) or (isinstance(error, PySparkException) and not _users(error))
        own = error if is_ours and isinstance(error, Exception) and RECORD not in vars(error) else None
        return cls([(_frames(error), "".join(traceback.format_exception_only(error))) for error in errors], record, own)

    def as_error(self, place: str) -> Exception:
        if self.own:
            return self.own
        parts = []
        for frames, summary in reversed(self.chain):
            lines = traceback.format_list([(*frame, None) for frame in frames])
            parts.append("".join(["Traceback (most recent call last):\n"] * bool(frames) + lines) + summary)
        record = "" if self.record is None else f" on the record {self.record}"
        return JobFailed(f"{place} failed{record}\n\n" + "\nThat led to:\n\n".join(parts).rstrip())


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _all_frames(error: BaseException) -> list[Frame]:
    return [
        (frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)
    ]


def _users(error: BaseException) -> list[Frame]:
    return [
        frame for frame in _all_frames(error) if not frame[0].startswith(_PACKAGE) and not frame[0].endswith(".pyx")
    ]


def _frames(error: BaseException) -> list[Frame]:
    frames, users = _all_frames(error), _users(error)
    # With no user's code and no record to blame the fault may be ours, and then our frames are what helps.
    return users if users or RECORD in vars(error) or isinstance(error, PicklingError) else frames[-3:]


def _shown(record: object) -> str:
    try:
        text = repr(record)
    except Exception:
        text = object.__repr__(record)
    return text if len(text) <= _RECORD_CHARACTERS else f"{text[:_RECORD_CHARACTERS]}... ({len(text):,} characters)"
