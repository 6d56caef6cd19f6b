"""Opening a Delta table, as it is or as it was."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any

from spark_core.errors import AnalysisException
from spark_core.planner.parser.tables import Transform
from spark_core.sources.parquet.snapshots import SnapshotTable
from spark_core.sources.partition_values import micros_in_zone

from ..session import SparkSession
from ..warehouse.definitions import Definition
from ..warehouse.stores import Options, Parts
from .delta_log import (
    delta_errors,
    deltalake,
    files_of,
    physical,
    schema_of,
    unsupported_features,
)
from .delta_places import for_deltalake, location_of, names_at
from .versioned import Snapshot, VersionedStore

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class DeltaReading(VersionedStore):
    """The log has its definition, and a catalog only says where that is."""

    def __init__(self, session: SparkSession, parts: Parts, definition: Definition) -> None:
        super().__init__(session, parts, definition)
        self.location = location_of(definition.location, {**session._names.settings.pairs, **definition.options})
        self.uri, self.storage = for_deltalake(self.location)

    def exists(self) -> bool:
        with delta_errors(self.location):
            if not (names_at(self.location) and deltalake.DeltaTable.is_deltatable(self.uri, self.storage)):
                return False
        self.reload()
        return True

    def reload(self) -> None:
        table = self.open()
        own = table.metadata()
        keys = [Transform("identity", name) for name in own.partition_columns]
        self.definition = self.definition._replace(
            schema=schema_of(table),
            partition_by=keys,
            comment=own.description,
            properties=own.configuration,
            options={},
        )

    def moment(self, text: str) -> datetime:
        try:
            return _EPOCH + timedelta(microseconds=micros_in_zone(text, self.session._names.settings.time_zone))
        except ValueError:
            raise AnalysisException(f"{text!r} is no time.", "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT") from None

    def open(self, options: Options | None = None, writes: bool = False) -> Any:
        version, moment = (options or {}).get("versionasof"), (options or {}).get("timestampasof")
        if version is not None and (moment is not None or not version.isdecimal()):
            raise AnalysisException("Give either a version, which is a number, or a time.", "INVALID_TIME_TRAVEL_SPEC")
        with delta_errors(self.location):
            table = deltalake.DeltaTable(self.uri, None if version is None else int(version), self.storage)
            if moment is not None:
                millis = (self.moment(moment) - _EPOCH) // timedelta(milliseconds=1)
                if not (earlier := [own["version"] for own in table.history() if own["timestamp"] <= millis]):
                    raise AnalysisException(
                        f"{self.location} has no version as old as {moment}.",
                        "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION",
                    )
                table.load_as_version(max(earlier))
        if features := unsupported_features(table, writes):
            raise self.unsupported(", ".join(features))
        return table

    def snapshot(self, options: Options) -> Snapshot:
        table = self.open(options)
        schema, label = schema_of(table), f"delta {self.location}"
        keys = [schema.names.index(name) for name in table.metadata().partition_columns]
        with delta_errors(self.location):
            files = files_of(table, self.location, schema)
        stored = physical(schema)
        return Snapshot(schema, files, lambda some, settings: SnapshotTable(label, stored, some, keys, settings), table)
