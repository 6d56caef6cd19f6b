"""Files that a program hands to its tasks."""

import importlib
import os
import sys

from spark_core.errors import JobFailed, PathNotFound, PySparkRuntimeError
from spark_core.execution.pipeline import Running
from spark_core.sources.paths import local_path

__all__ = ["SparkFiles"]

_PACKAGES = (".zip", ".egg", ".jar", ".whl")


class SparkFiles:
    """Finds what `SparkContext.addFile` and `addArchive` added, on the driver and in tasks."""

    @classmethod
    def getRootDirectory(cls) -> str:
        if Running.files is None:
            raise PySparkRuntimeError("SparkFiles needs a running SparkContext.")
        os.makedirs(Running.files, exist_ok=True)
        return Running.files

    @classmethod
    def get(cls, filename: str) -> str:
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))


class UserFiles:
    """The driver's side: copies into the application's folder, and what that adds to `sys.path`."""

    def __init__(self, folder: str, names: list[str]) -> None:
        Running.files, self._names = folder, names
        self.files: list[str] = []
        self.archives: list[str] = []
        self._origins: dict[str, str] = {}
        self._import_paths: list[str] = []

    def _claim(self, source: str, name: str) -> str | None:
        """Where to put `source`, or None if it is there already."""
        if not os.path.exists(source):
            raise PathNotFound(f"Cannot add {source}: it does not exist.")
        if os.path.basename(name) != name or name in ("", ".", ".."):
            raise JobFailed(f"Cannot add {source} as {name!r}: that is not a plain file name.")
        known = self._origins.get(name)
        if known not in (None, source):
            raise JobFailed(f"Cannot add {source}: {known} was already added under the name {name}.")
        self._origins[name] = source
        return None if known else SparkFiles.get(name)

    def add_file(self, path: str, recursive: bool) -> None:
        import shutil

        source = local_path(path)
        if os.path.isdir(source) and not recursive:
            raise JobFailed(f"Cannot add {source}: it is a folder, and recursive is not set.")
        if target := self._claim(source, os.path.basename(source)):
            (shutil.copytree if os.path.isdir(source) else shutil.copy)(source, target)
            self._names.append(os.path.basename(target))
            self.files.append(f"file:{source}")

    def add_module(self, path: str) -> None:
        self.add_file(path, recursive=True)
        name = os.path.basename(local_path(path))
        entry = SparkFiles.get(name) if name.lower().endswith(_PACKAGES) else SparkFiles.getRootDirectory()
        if entry not in self._import_paths:
            self._import_paths.append(entry)
            sys.path.insert(1, entry)
        importlib.invalidate_caches()

    def add_archive(self, path: str) -> None:
        import shutil
        import zipfile

        location, _, alias = os.fspath(path).partition("#")
        source = local_path(location)
        if target := self._claim(source, alias or os.path.basename(source)):
            if zipfile.is_zipfile(source):
                shutil.unpack_archive(source, target, "zip")
            else:  # the filter refuses members that would land outside the folder
                shutil.unpack_archive(source, target, "tar", filter="data")
            self._names.append(os.path.basename(target))
            self.archives.append(f"file:{source}")

    def close(self) -> None:
        Running.files = None
        sys.path[:] = [entry for entry in sys.path if entry not in self._import_paths]
