"""The databases and tables that outlive a session. There is only `default` so far, and it is empty."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spark_core.planner.analyzer import Relation
    from spark_core.sqlsettings import SqlSettings

CATALOG, DEFAULT_DATABASE = "spark_catalog", "default"


class Warehouse:
    """Names are in lower case."""

    def __init__(self, location: str) -> None:
        self.location = location

    def databases(self) -> list[str]:
        return [DEFAULT_DATABASE]

    def tables(self, database: str) -> list[str]:
        return []

    def table(self, database: str, name: str, settings: SqlSettings) -> Relation | None:
        """The same relation for as long as the table is unchanged, so that caches and views of it stay valid."""
        return None
