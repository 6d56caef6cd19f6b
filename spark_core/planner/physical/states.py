"""The folds that aggregates are made of, as the kernels know them."""

from spark_core._kernels.merging import How
from spark_core._kernels.states import Outcome
from spark_core.datatypes import NULL
from spark_core.execution.relational.aggregating import Joined, Merged, Picked, State
from spark_core.expressions.builders import field, integer
from spark_core.expressions.functions import BOOL_TO_INT, LIST_TALLY
from spark_core.expressions.tree import FLOAT, TRUE, Expression, Input, Variable

from ..functions.keys import key_of
from ..values import as_optional, present

_MERGES = {
    "add_wide": How.ADD_WIDE,
    "or": How.OR_BITS,
    "xor": How.XOR_BITS,
    "multiply": How.PRODUCT,
    "moments": How.MOMENTS,
    "comoments": How.COMOMENTS,
}
_WINS_ON = {
    "first": 0,
    "last": Outcome.LESS | Outcome.EQUAL | Outcome.GREATER,
    "least": Outcome.LESS,
    "greatest": Outcome.GREATER,
    # These compare the first field of a pair.
    "first_least": Outcome.LESS,
    "first_greatest": Outcome.GREATER,
    "last_least": Outcome.LESS | Outcome.EQUAL,
    "last_greatest": Outcome.GREATER | Outcome.EQUAL,
}


def state_of(how: str, given: Expression) -> tuple[State, Expression]:
    """How the states merge, and the state of one row."""
    value = present(given)
    if how == "count":
        return Merged(int(How.ADD_INTS)), integer(1) if value is TRUE else BOOL_TO_INT(value)
    if how == "add":
        return Merged(int(How.ADD_FLOATS if value.shape is FLOAT else How.ADD_INTS)), value
    if how in _WINS_ON:
        compared = 0 if how in ("first", "last") else value.shape.children[0].width if "_" in how else value.shape.width
        return Picked(compared, int(_WINS_ON[how])), as_optional(given)
    if how == "sample":
        from ..functions.summaries.quantiles import SAMPLE

        return Joined(SAMPLE(Input(0, value.shape))), value
    if how in ("concat", "union"):
        is_set = how == "union" and key_of(item := Variable(value.shape.children[0]), NULL) is item
        return Joined(field(LIST_TALLY(Input(0, value.shape)), 0) if is_set else None), value
    return Merged(int(_MERGES[how])), value
