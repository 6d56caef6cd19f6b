"""The options of a text format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy

from spark_core.errors import IllegalArgumentException, PySparkNotImplementedError
from spark_core.expressions.tree import Expression
from spark_core.sources.listing import flag_option
from spark_core.sqlsettings import SqlSettings

from ...terms import Attribute, Term
from ...values import lower
from ..registry import Call

_MODES = ("PERMISSIVE", "DROPMALFORMED", "FAILFAST")


class Options:
    """Names are matched in any case. `settings` are the session's, in the zone that the options name."""

    def __init__(self, pairs: Mapping[str, str], settings: SqlSettings) -> None:
        self.pairs, self.settings = {name.lower(): value for name, value in pairs.items()}, copy(settings)
        self.settings.time_zone = self.text("timeZone", settings.time_zone)
        self.mode = self.text("mode", _MODES[0]).upper()
        if self.mode not in _MODES:
            raise IllegalArgumentException(f"The option mode is one of {', '.join(_MODES)}, not {self.mode}.")
        usual = settings.pairs.get("spark.sql.columnNameOfCorruptRecord", "_corrupt_record")
        self.corrupt_name = self.text("columnNameOfCorruptRecord", usual)
        self.require("locale", "en-US", "en", "en_US")

    def has(self, *names: str) -> bool:
        return any(name.lower() in self.pairs for name in names)

    def text(self, name: str, default: str = "", other_name: str = "") -> str:
        return self.pairs.get(name.lower(), self.pairs.get(other_name.lower(), default))

    def flag(self, name: str, default: bool = False) -> bool:
        return flag_option(self.pairs, name, str(default))

    def count(self, name: str, default: int = 0) -> int:
        text = self.text(name, str(default))
        if not text.removeprefix("-").isdecimal():
            raise IllegalArgumentException(f"The option {name} is a whole number, not {text!r}.")
        return int(text)

    def character(self, name: str, default: str = "") -> int:
        """Its byte, or -1 for none."""
        text = self.text(name, default).replace("\0", "")
        if len(text.encode()) > 1:
            raise IllegalArgumentException(f"The option {name} is one ASCII character, not {text!r}.")
        return ord(text) if text else -1

    def require(self, name: str, *values: str) -> None:
        if self.text(name, values[0]).lower() not in map(str.lower, values):
            raise PySparkNotImplementedError(f"The option {name}={self.text(name)} is not built; {values[0]} is.")

    def through(self, value: Expression, given: Attribute, build: Callable[[Call], Term]) -> Expression:
        """Applies SQL functions to an expression, which they know as `given`."""
        return lower(build(Call("", [given], self.settings)), {given: value})
