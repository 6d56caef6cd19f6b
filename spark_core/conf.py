"""`SparkConf`: a program's settings as text. `settings` gives them their meaning."""

from collections.abc import Iterable
from typing import Self, overload

from spark_core.errors import PySparkRuntimeError

# What `spark-core submit` was given; a SparkConf that loads defaults starts from it.
SUBMITTED: dict[str, str] = {}


class SparkConf:
    """Keys and values for a `SparkContext`. Setters return the conf, so that calls chain."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._pairs = dict(SUBMITTED) if loadDefaults else {}

    def set(self, key: str, value: object) -> Self:
        """Stores `str(value)` under `key`."""
        self._pairs[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: object) -> Self:
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        for key, value in pairs:
            self.set(key, value)
        return self

    def setMaster(self, value: str) -> Self:
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> Self:
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> Self:
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[str, str]] | None = None
    ) -> Self:
        """Sets one environment variable for the workers, or several as `pairs`."""
        if key is not None and pairs is None:
            return self.set(f"spark.executorEnv.{key}", value)
        if key is None and pairs is not None:
            return self.setAll((f"spark.executorEnv.{name}", text) for name, text in pairs)
        raise PySparkRuntimeError("setExecutorEnv takes either a key and a value, or pairs.", "KEY_VALUE_PAIR_REQUIRED")

    @overload
    def get(self, key: str, defaultValue: None = None) -> str | None: ...
    @overload
    def get(self, key: str, defaultValue: str) -> str: ...
    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._pairs.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._pairs.items())

    def contains(self, key: str) -> bool:
        return key in self._pairs

    def toDebugString(self) -> str:
        """One `key=value` line for each setting."""
        return "\n".join(map("=".join, self._pairs.items()))
