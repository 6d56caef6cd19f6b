"""Keeping a DataFrame: its rows in a cache or a checkpoint, or its plan as a view."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Self

from spark_core.errors import JobFailed
from spark_core.planner import syntax as s
from spark_core.planner.caching import checkpoint
from spark_core.sources.paths import local_path
from spark_core.storagelevel import StorageLevel

from ..checks import check_type
from ..names import View, view_name
from ..warehouse import GLOBAL_DATABASE
from .core import DataFrameCore
from .showing import Showing

if TYPE_CHECKING:
    from . import DataFrame


class Storing(Showing):
    def cache(self) -> Self:
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Self:
        """Keeps rows once computed, for this DataFrame and all that are made from it, until `unpersist`."""
        self._session._names.caches.add(self._relation, self._settings, storageLevel)
        self.is_cached, self._last_query = True, None
        vars(self).pop("rdd", None)
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self._session._names.caches.remove(self._relation)
        self.is_cached, self._last_query = False, None
        return self

    @property
    def storageLevel(self) -> StorageLevel:
        return self._session._names.caches.level_of(self._relation)

    def _checkpoint(self, eager: bool, on_disk: bool, folder: str | None) -> DataFrame:
        return self._next(s.Analyzed(checkpoint(self._query(), eager, on_disk, folder)))

    def checkpoint(self, eager: bool = True) -> DataFrame:
        """The same rows without their plan, from files in the context's checkpoint folder."""
        parent = self._session.sparkContext.getCheckpointDir()
        if parent is None:
            raise JobFailed("checkpoint() needs a folder. Call spark.sparkContext.setCheckpointDir(path) first.")
        folder = os.path.join(local_path(parent), f"rows-{os.urandom(8).hex()}")
        os.makedirs(folder)
        return self._checkpoint(eager, True, folder)

    def localCheckpoint(self, eager: bool = True, storageLevel: StorageLevel | None = None) -> DataFrame:
        """Like `checkpoint`, but into this application's own memory and scratch files."""
        return self._checkpoint(eager, storageLevel is not None and not storageLevel.useMemory, None)

    def sameSemantics(self, other: DataFrame) -> bool:
        """Whether the plans are the same, names aside. Plans that differ may still give the same rows."""
        from spark_core.planner.fingerprints import fingerprint

        return fingerprint(self._relation) == fingerprint(check_type("other", other, DataFrameCore)._relation)

    def semanticHash(self) -> int:
        from spark_core.planner.fingerprints import fingerprint

        return hash(fingerprint(self._relation)) % (1 << 32) - (1 << 31)

    def _create_view(self, name: str, database: tuple[str, ...], replaces: bool) -> None:
        self._session._names.add_view(View((*database, view_name(name)), self._relation), replaces)

    def createTempView(self, name: str) -> None:
        self._create_view(name, (), False)

    def createOrReplaceTempView(self, name: str) -> None:
        self._create_view(name, (), True)

    registerTempTable = createOrReplaceTempView

    def createGlobalTempView(self, name: str) -> None:
        """All sessions see it, as `global_temp.name`."""
        self._create_view(name, (GLOBAL_DATABASE,), False)

    def createOrReplaceGlobalTempView(self, name: str) -> None:
        self._create_view(name, (GLOBAL_DATABASE,), True)
