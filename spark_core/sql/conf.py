"""`spark.conf`: a session's settings, over those of its context."""

from typing import Any

from spark_core.conf import SparkConf
from spark_core.errors import AnalysisException, PySparkKeyError
from spark_core.settings import NOT_BUILT, TABLE

__all__ = ["RuntimeConfig"]

NO_DEFAULT: Any = object()
_FIXED = {*NOT_BUILT, *(setting.key for setting in TABLE)}


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class RuntimeConfig:
    def __init__(self, conf: SparkConf) -> None:
        self._pairs = dict(conf.getAll())

    def set(self, key: str, value: object) -> None:
        """Refuses the keys that the engine reads when its context starts, as a new value would have no effect."""
        self._check_modifiable(key)
        self._pairs[key] = as_text(value)

    def unset(self, key: str) -> None:
        self._check_modifiable(key)
        self._pairs.pop(key, None)

    def get(self, key: str, default: Any = NO_DEFAULT) -> str | None:
        if key not in self._pairs and default is NO_DEFAULT:
            raise PySparkKeyError(f"{key} is not set, and no default was given.", "SQL_CONF_NOT_FOUND")
        return self._pairs.get(key, default)

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._pairs)

    def _check_modifiable(self, key: str) -> None:
        if key in _FIXED:
            raise AnalysisException(f"{key} must be set before the SparkContext starts.", "CANNOT_MODIFY_CONFIG")
