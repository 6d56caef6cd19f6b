"""The one thing that programs reach through `_jsc` that needs no JVM: Hadoop's settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from .errors import PySparkNotImplementedError
from .settings import Settings

if TYPE_CHECKING:
    from .context import SparkContext

_PREFIX = "spark.hadoop."


class _NoJvm(PySparkNotImplementedError, AttributeError):
    pass


class HadoopSettings:
    """A change counts for what the context and its sessions read and write from then on."""

    def __init__(self, context: SparkContext) -> None:
        self._context = context

    def hadoopConfiguration(self) -> HadoopSettings:
        return self

    def get(self, name: str, default: str | None = None) -> str | None:
        return self._context._conf.get(_PREFIX + name, default)

    def set(self, name: str, value: object) -> None:
        context, changed = self._context, {_PREFIX + name: str(value).lower() if type(value) is bool else str(value)}
        context._settings = Settings(dict(context._conf.getAll()) | changed)
        context._conf.setAll(changed.items())
        for session in context._session_settings:
            session._update(changed)

    setBoolean = setInt = setLong = set  # noqa: A003

    def __getattr__(self, name: str) -> NoReturn:
        raise _NoJvm(f"spark-core has no JVM, so no _jsc.{name}. _jsc.hadoopConfiguration() has get and set.")
