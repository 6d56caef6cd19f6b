"""`spark.conf`: a session's settings, over those of its context."""

import os
from collections.abc import Mapping
from typing import Any

from spark_core.errors import AnalysisException, IllegalArgumentException, SparkNoSuchElementException
from spark_core.settings import NOT_BUILT, TABLE, Computed
from spark_core.sqlsettings import SQL_NOT_BUILT, SQL_TABLE, SqlSettings

from .checks import NO_VALUE

__all__ = ["RuntimeConfig"]

_OF_THE_CONTEXT = {
    *NOT_BUILT,
    *(setting.key for setting in TABLE),
    *(f"spark.{own}" for own in ("executor.memory", "executor.cores", "executor.instances", "driver.cores")),
}
_STATIC = ("spark.sql.warehouse.dir", "spark.sql.catalogImplementation", "spark.sql.extensions")
# What programs read before they change it. Those that are in no table have no effect on results here.
_DEFAULTS = {
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.broadcastTimeout": "300",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.cbo.enabled": "false",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.crossJoin.enabled": "true",
    "spark.sql.debug.maxToStringFields": "25",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.pyspark.fallback.enabled": "true",
    "spark.sql.execution.pandas.convertToArrowArraySafely": "true",
    "spark.sql.execution.pythonUDTF.arrow.enabled": "true",
    "spark.sql.join.preferSortMergeJoin": "true",
    "spark.sql.optimizer.dynamicPartitionPruning.enabled": "true",
    "spark.sql.parquet.compression.codec": "snappy",
    "spark.sql.parquet.filterPushdown": "true",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.storeAssignmentPolicy": "ANSI",
    "spark.sql.variable.substitute": "true",
    **{key: values[0] for key, values in SQL_NOT_BUILT.items()},
    **{setting.key: setting.default for setting in SQL_TABLE if not isinstance(setting.default, Computed)},
}
_ZONE = "spark.sql.session.timeZone"


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class RuntimeConfig:
    def __init__(self, pairs: Mapping[str, str]) -> None:
        self._pairs = {"spark.sql.warehouse.dir": f"file:{os.path.abspath('spark-warehouse')}", **pairs}
        self._settings = SqlSettings(self._pairs)

    def _update(self, pairs: Mapping[str, str | None]) -> None:
        """None unsets a key. Nothing changes if any value is refused."""
        changed = {key: value for key, value in {**self._pairs, **pairs}.items() if value is not None}
        settings = SqlSettings(changed)
        if pairs.get(_ZONE) is not None:
            _check_zone(settings.time_zone)
        self._pairs, self._settings = changed, settings

    def set(self, key: str, value: object) -> None:
        """Refuses the keys that are read when the context starts, as a new value would have no effect."""
        self._check_modifiable(key)
        if value is None:
            raise IllegalArgumentException(f"{key} cannot be None. unset() removes a setting.")
        self._update({key: as_text(value)})

    def unset(self, key: str) -> None:
        self._check_modifiable(key)
        self._update({key: None})

    def get(self, key: str, default: Any = NO_VALUE) -> str | None:
        """A default that is given wins over the setting's own."""
        if key in self._pairs or default is not NO_VALUE:
            return self._pairs.get(key, default)
        if key == _ZONE:
            return self._settings.time_zone
        if key not in _DEFAULTS:
            raise SparkNoSuchElementException(f"{key} is not set, and no default was given.", "SQL_CONF_NOT_FOUND")
        return _DEFAULTS[key]

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._pairs)

    def isModifiable(self, key: str) -> bool:
        return key not in _STATIC and (key in _DEFAULTS or any(key == setting.key for setting in SQL_TABLE))

    def _check_modifiable(self, key: str) -> None:
        if key in _OF_THE_CONTEXT or key in _STATIC:
            condition = "CANNOT_MODIFY_STATIC_CONFIG" if key in _STATIC else "CANNOT_MODIFY_CONFIG"
            raise AnalysisException(f"{key} must be set before the SparkContext starts.", condition)


def _check_zone(name: str) -> None:
    from spark_core.expressions.sql.zones import fixed_offset, transitions_of

    if fixed_offset(name) is None and transitions_of(name, False) is None:
        message = f"{name!r} is no time zone. Give a region such as Europe/Paris, or an offset such as +01:00."
        raise IllegalArgumentException(message, "INVALID_CONF_VALUE.TIME_ZONE")
