"""A node's shuffle service. It owns the application's scratch folders there, so blocks outlive their executors."""

import os
import shutil
import subprocess
from contextlib import suppress

import lz4.frame

from spark_core.settings import Settings
from spark_core.storage import Scratch

from .indexes import read_index

Range = tuple[str, int, int]  # a file, an offset and a size
# Ray ends an actor without warning, so the folders are removed by a process that waits for its pipe to close.
_JANITOR = 'exec 3<&0; (read _ <&3; rm -rf "$@"; sleep 2; rm -rf "$@") &'


class ShuffleService:
    def __init__(self, folders: str | None) -> None:
        """Without `spark.local.dir`, the node's own environment says where."""
        self._scratch = Scratch(Settings({"spark.local.dir": folders} if folders else {}).local_dirs, is_on_node=True)
        self._janitor = subprocess.Popen(
            ["sh", "-c", _JANITOR, "sh", *self._scratch.folders], stdin=subprocess.PIPE, start_new_session=True
        )
        self._janitor.wait()

    def scratch(self) -> Scratch:
        return self._scratch

    def read(self, ranges: list[Range], compress: bool) -> bytes | str:
        """The ranges end to end, or the path of a file that does not have its range."""
        parts = []
        for path, offset, size in ranges:
            try:
                with open(path, "rb", buffering=1 << 9) as file:
                    file.seek(offset)
                    parts.append(file.read(size))
            except FileNotFoundError:
                return path
            if len(parts[-1]) < size:
                return path
        return lz4.frame.compress(b"".join(parts)) if compress else b"".join(parts)

    def indexes(self, wanted: list[tuple[str, int, int, int]]) -> list[bytes] | str:
        """For each file, its number of buckets and a range of them: their frames. Or the path of one that is lost."""
        found = []
        for details in wanted:
            try:
                found.append(read_index(*details))
            except (FileNotFoundError, ValueError):
                return details[0]
        return found

    def remove(self, paths: list[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                (shutil.rmtree if os.path.isdir(path) else os.remove)(path)
