"""Casts that are written as calls, such as `int(x)`."""

from spark_core import datatypes as t

from ..declaring import composed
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
