"""The exceptions that programs catch: PySpark's classes, and ours where PySpark surfaces a JVM exception."""

import pickle
from typing import Any, Self

__all__ = [
    "AnalysisException",
    "ArithmeticException",
    "ArrayIndexOutOfBoundsException",
    "CorruptFile",
    "DateTimeException",
    "IllegalArgumentException",
    "JobCancelled",
    "JobFailed",
    "NumberFormatException",
    "OutputExists",
    "ParseException",
    "PathNotFound",
    "PySparkAssertionError",
    "PySparkAttributeError",
    "PySparkException",
    "PySparkImportError",
    "PySparkIndexError",
    "PySparkKeyError",
    "PySparkNotImplementedError",
    "PySparkPicklingError",
    "PySparkRuntimeError",
    "PySparkTypeError",
    "PySparkValueError",
    "PythonException",
    "QueryExecutionException",
    "SparkNoSuchElementException",
    "SparkRuntimeException",
    "SparkUpgradeException",
    "TempTableAlreadyExistsException",
    "UnsupportedOperationException",
]


class PySparkException(Exception):
    """The base of every error that spark-core raises on purpose."""

    def __init__(
        self,
        message: str | None = None,
        errorClass: str | None = None,
        messageParameters: dict[str, str] | None = None,
    ) -> None:
        if message is None:
            message = ", ".join(f"{name}={value}" for name, value in (messageParameters or {}).items())
        super().__init__(message)
        self._message = message
        self._condition = errorClass
        self._parameters = messageParameters

    def getCondition(self) -> str | None:
        """The name of the kind of error, such as `PATH_NOT_FOUND`, if it has one."""
        return self._condition

    getErrorClass = getCondition

    def getMessageParameters(self) -> dict[str, str] | None:
        return self._parameters

    def getMessage(self) -> str:
        return str(self)

    def getSqlState(self) -> str | None:
        return None

    def __str__(self) -> str:
        return f"[{self._condition}] {self._message}" if self._condition else self._message

    def __reduce__(self) -> tuple[Any, ...]:
        # OSError and ImportError, which some subclasses mix in, would each pickle in their own way.
        return type(self), (self._message,), self.__dict__


class PySparkValueError(PySparkException, ValueError):
    """An argument has the right type and a wrong value."""


class PySparkTypeError(PySparkException, TypeError):
    """An argument has the wrong type."""


class PySparkIndexError(PySparkException, IndexError):
    """A position is out of range."""


class PySparkKeyError(PySparkException, KeyError):
    """A name is not there."""


class PySparkAttributeError(PySparkException, AttributeError):
    """An object lacks the attribute."""


class PySparkImportError(PySparkException, ImportError):
    """A feature needs a package that is not installed."""


class PySparkRuntimeError(PySparkException, RuntimeError):
    """A call is not allowed at this time or in this place."""


class PySparkAssertionError(PySparkException, AssertionError):
    """A check did not hold."""


class PySparkNotImplementedError(PySparkException, NotImplementedError):
    """Spark has this feature and spark-core does not."""


class PySparkPicklingError(PySparkException, pickle.PicklingError):
    """A function or a value cannot be sent to a task."""


class AnalysisException(PySparkException):
    """A query, or a change to a session, is refused before anything runs."""


class ParseException(AnalysisException):
    """A query's text is not SQL."""


class IllegalArgumentException(PySparkException):
    """The engine refuses an argument."""


class UnsupportedOperationException(PySparkException):
    """The engine refuses an operation on this data."""


class ArithmeticException(PySparkException):
    """A division by zero, or a number that its type cannot hold."""


class ArrayIndexOutOfBoundsException(PySparkException):
    """An array has no item at this position."""


class DateTimeException(PySparkException):
    """A text or some fields are no date or time."""


class NumberFormatException(IllegalArgumentException):
    """A text is no number."""


class SparkRuntimeException(PySparkException):
    """A query met a value that it cannot go on with."""


class SparkUpgradeException(PySparkException):
    """Releases of Spark disagree on the answer, so a setting must choose."""


class SparkNoSuchElementException(PySparkException):
    """A setting or an entry is not there."""


class TempTableAlreadyExistsException(AnalysisException):
    """A temporary view has this name already."""


class QueryExecutionException(PySparkException):
    """A query failed while it ran."""


class PythonException(PySparkException):
    """Raised on the driver for an error inside a task."""


class SkipRestOfInputTableException(Exception):
    """Raised by the `eval` of a `udtf` that needs no more rows of its partition."""


class Py4JError(Exception):
    """What `py4j.protocol.Py4JError` names once spark-core is installed as PySpark."""


class Py4JJavaError(Py4JError):
    """What `py4j.protocol.Py4JJavaError` names, so that handlers written around PySpark's actions still catch."""

    @property
    def java_exception(self) -> Self:
        """Handlers print this for the cause, which here is the error itself."""
        return self


class JobFailed(PythonException, Py4JJavaError):
    """A job ended without its result."""


class JobCancelled(JobFailed):
    """A job was cancelled."""


class PathNotFound(PySparkException, Py4JJavaError, FileNotFoundError):
    """An input path does not exist, or a pattern matches nothing."""


class OutputExists(PySparkException, Py4JJavaError, FileExistsError):
    """The folder to save into is already there."""


class CorruptFile(PySparkException, Py4JJavaError):
    """A file is damaged, or is not in the format that it was read as."""
