"""The casts of literals that are quicker to do than to compile. All modes agree on them."""

from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes import DataType, DecimalType

from ..kinds import BITS


def folded(value: Any, source: DataType, target: DataType) -> Any:
    """The stored value, if it loses nothing or becomes a double; otherwise None."""
    if value is None:
        return None
    if source in BITS or isinstance(source, DecimalType):
        unit = 10**source.scale if isinstance(source, DecimalType) else 1
        if target is t.DOUBLE:
            return value / unit
        if isinstance(target, DecimalType):
            result, rest = divmod(value * 10**target.scale, unit)
            return None if rest or abs(result) >= 10**target.precision else result
        if target in BITS:
            result, rest = divmod(value, unit)
            return None if rest or (~result if result < 0 else result).bit_length() >= BITS[target] else result
    if source is t.STRING and target is t.DATE and len(value) == 10 and value[4] == value[7] == "-":
        from datetime import date

        try:
            return target.toInternal(date.fromisoformat(value))
        except ValueError:
            return None
    return value if source is t.FLOAT and target is t.DOUBLE else None
