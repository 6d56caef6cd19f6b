"""The errors that a query meets while it runs."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from spark_core import errors
from spark_core.datatypes import STRING, DataType, DecimalType, StringType
from spark_core.datatypes.shapes import join_wide
from spark_core.errors.places import Place, at
from spark_core.expressions.sql.callbacks import raise_where
from spark_core.expressions.tree import FALSE, TRUE, Expression, Let

from ..terms import Apply
from ..values import is_present, only_where, present
from .kinds import named, parts_of

OR_NULL = " For NULL in its place, use the try_ function or set spark.sql.ansi.enabled to false."


class MakesError(Protocol):
    """It must be picklable and hashable."""

    def __call__(self, *values: Any, **named: Any) -> Exception: ...


class Fault(NamedTuple):
    """In `words`, {0}, {1}... stand for the values that are shown, and {type} for the type of the result."""

    exception: type[errors.PySparkException]
    condition: str | None
    words: str

    def error(self, place: Place, result: DataType, *types: DataType) -> Error:
        return Error(self, place, result, types)


class Error(NamedTuple):
    """Makes the exception from stored values."""

    fault: Fault
    place: Place
    result: DataType
    types: tuple[DataType, ...]

    def __call__(self, *values: Any) -> Exception:
        words = self.fault.words.format(*map(_spelled, values, self.types), type=named(self.result))
        return self.fault.exception(at(self.place, words), self.fault.condition)


def _spelled(value: Any, kind: DataType) -> str:
    from .casts import text_of

    if isinstance(kind, DecimalType) and type(value) is tuple:
        value = join_wide(value)
    return repr(value) if kind is STRING else text_of(value, kind)


OVERFLOW = Fault(errors.ArithmeticException, "ARITHMETIC_OVERFLOW", "The result does not fit {type}." + OR_NULL)
DIVIDE_BY_ZERO = Fault(errors.ArithmeticException, "DIVIDE_BY_ZERO", "The divisor is zero." + OR_NULL)
TOO_MANY_DIGITS = Fault(
    errors.ArithmeticException,
    "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
    "The result has too many digits for {type}." + OR_NULL,
)


def not_built(what: str, place: Place = None) -> Exception:
    return errors.PySparkNotImplementedError(at(place, f"spark-core does not have {what} yet."), "NOT_IMPLEMENTED")


def from_extra(module: str, extra: str) -> Any:
    from importlib import import_module

    try:
        return import_module(module)
    except ImportError:
        words = f"This function needs {module.partition('.')[0]}: pip install 'spark-core[{extra}]'."
        raise errors.PySparkImportError(words, "PACKAGE_NOT_INSTALLED") from None


def refuse_collations(kind: DataType) -> None:
    """Strings compare and match by their bytes alone."""
    if isinstance(kind, StringType) and kind is not STRING:
        raise not_built(f"the collation {kind.collation}")
    for part in parts_of(kind):
        refuse_collations(part)


def raising(flag: Expression, value: Expression, error: MakesError, *shown: Expression) -> Expression:
    """The value. A row whose flag is set raises `error(*stored values of shown)`."""
    return value if flag is FALSE else Let((raise_where(flag, True, error, *shown),), value)


def requiring(flag: Expression, value: Expression, error: MakesError, *shown: Expression) -> Expression:
    """As `raising`, for the rows whose flag is not set."""
    return value if flag is TRUE else Let((raise_where(flag, False, error, *shown),), value)


def checked(term: Apply, is_valid: Expression, value: Expression, fault: Fault, *shown: Expression) -> Expression:
    """A row that is not valid is an error if the term may raise, or else null. `shown` are of its first children."""
    if is_valid is TRUE or not term.may_raise:
        return only_where(is_valid, value)
    error = fault.error(term.place, term.type, *[child.type for child in term.children[: len(shown)]])
    return requiring(is_valid, value, error, *shown)


def unwrapped(term: Apply, result: Expression, fault: Fault, *shown: Expression) -> Expression:
    """As `checked`, for a kernel's optional result."""
    return checked(term, is_present(result), present(result), fault, *shown) if term.may_raise else result
