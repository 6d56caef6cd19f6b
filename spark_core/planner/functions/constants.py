"""The values of terms that read no column."""

from typing import Any

from spark_core.columnar import pack
from spark_core.datatypes.shapes import first_stored
from spark_core.expressions import compile_value
from spark_core.expressions.tree import BOOL, Constant, Expression

from ..terms import Literal, Term
from ..values import lower


def evaluate(value: Expression, term: Term) -> Any:
    if type(value) is Constant and isinstance(value.value, int | float | str | bytes):
        return value.value
    batch, _, _ = compile_value(value, BOOL).run(pack([True]))
    if not len(batch):
        raise MemoryError(f"The value of {term} is too large.")
    return first_stored(batch, term.type)


def constant_value(term: Term) -> Any:
    """The stored value of a term that `is_constant`. Raises the error that the query would."""
    return term.value if type(term) is Literal else evaluate(lower(term, {}), term)
