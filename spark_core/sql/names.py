"""What a session knows by name."""

from __future__ import annotations

from spark_core.errors.places import Place
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, mistake
from spark_core.planner.functions.registry import Function
from spark_core.sqlsettings import SqlSettings

from .conf import RuntimeConfig


class Names:
    def __init__(self, conf: RuntimeConfig) -> None:
        self._conf, self._settings = conf, SqlSettings(conf._pairs)
        self.views: dict[str, Relation] = {}

    @property
    def settings(self) -> SqlSettings:
        if self._settings.pairs != self._conf._pairs:
            self._settings = SqlSettings(self._conf._pairs)
        return self._settings

    def table(self, parts: tuple[str, ...], place: Place) -> Relation:
        if (name := ".".join(parts).lower()) not in self.views:
            raise mistake(place, f"There is no table or view {name}.", "TABLE_OR_VIEW_NOT_FOUND")
        return self.views[name]

    def function(self, name: str) -> Function | None:
        return None

    def table_function(self, call: s.Call, analysis: Analysis) -> Relation | None:
        return None
