"""Casts that are written as calls, such as `int(x)`."""

from spark_core import datatypes as t

from ...terms import Apply, Operation, Term
from ..coercion import mismatch
from ..declaring import composed
from ..kinds import named
from ..registry import Call
from . import cast, shown

_TYPES: dict[str, t.DataType] = {
    "boolean": t.BOOLEAN, "tinyint": t.BYTE, "smallint": t.SHORT, "int": t.INTEGER, "bigint": t.LONG, "float": t.FLOAT,
    "double": t.DOUBLE, "decimal": t.DecimalType(), "date": t.DATE, "timestamp": t.TIMESTAMP, "binary": t.BINARY,
    "string": t.STRING, "time": t.TimeType(),
}  # fmt: skip

composed(" ".join(_TYPES), 1, display=lambda _, texts: texts[0])(
    lambda call, value: cast(value, _TYPES[call.name], call.settings, call.place)
)
composed("to_pretty_string", 1)(lambda call, value: shown(value, call.settings))  # as `show` prints it

_UNWRAP = Operation("unwrap_udt", lambda _, value: value)


@composed("unwrap_udt", 1)
def _unwrap_udt(call: Call, value: Term) -> Term:
    if not isinstance(value.type, t.UserDefinedType):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", f"takes a user-defined type, not {named(value.type)}")
    return Apply(_UNWRAP, (value,), value.type.sqlType())
