"""Lists, reads and changes folders in remote stores.

Such a store cannot swap folders, so a write keeps two lists of file names in the folder. `_uncommitted-ID` has its new
files, which listings leave out. `_replaced-ID` has the old ones, which they leave out once the first list has gone.
"""

from __future__ import annotations

import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, BinaryIO

from pyarrow import fs

from spark_core.errors import PySparkNotImplementedError, PySparkValueError, SparkRuntimeException

from .places import Entry, Uri, without_secrets
from .remote_systems import MAKERS, system_for

_NEW, _OLD, _LIST_VERSION = "_uncommitted-", "_replaced-", 1
_REQUESTS_AT_ONCE = 8
_BUFFER_BYTES = 1 << 20


def checked(text: str) -> str:
    scheme, _, rest = text.partition("://")
    if ":" in rest.partition("@")[0] and "@" in rest and not rest.partition(":")[2].partition("/")[0].isdecimal():
        raise PySparkValueError(f"A {scheme} path must not hold a password. Put it in the spark.hadoop.fs settings.")
    if scheme.lower() not in MAKERS:
        raise PySparkNotImplementedError(f"There is no store for {scheme}://. There are {', '.join(MAKERS)}.")
    authority, _, path = rest.partition("/")
    return f"{scheme.lower()}://{authority}{os.path.normpath('/' + path.lstrip('/')).rstrip('/')}"


@contextmanager
def _reaching(uri: Uri) -> Iterator[tuple[Any, str]]:
    """Its file system, and its path there."""
    scheme, _, rest = uri.partition("://")
    authority, _, path = rest.partition("/")
    try:
        system, top = system_for(scheme, authority, uri.access)
        yield system, f"{top}/{path}".rstrip("/") or "/"
    except FileNotFoundError:
        raise
    except OSError as error:
        raise SparkRuntimeException(
            f"Cannot use {uri}: {without_secrets(error, uri)}", "FAILED_READ_FILE.NO_HINT"
        ) from None


def _entry(path: Uri, info: Any) -> Entry:
    return Entry(path, info.size or 0, not info.is_file, (info.mtime_ns or 0) // 1_000_000)


def entry_at(uri: Uri) -> Entry | None:
    with _reaching(uri) as (system, path):
        info = system.get_file_info(path)
    return None if info.type == fs.FileType.NotFound else _entry(uri, info)


def _listed(folder: Uri, is_deep: bool) -> dict[str, Entry]:
    with _reaching(folder) as (system, path):
        infos = system.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=is_deep))
    named = {info.path[len(path) :].strip("/"): info for info in infos}
    return {name: _entry(folder.at(f"{folder}/{name}"), named[name]) for name in sorted(named) if name}


def _left_out(entries: dict[str, Entry]) -> set[str]:
    paths = set()
    for name, entry in entries.items():
        above, own = os.path.split(name)
        is_done = own.startswith(_OLD) and os.path.join(above, _NEW + own.removeprefix(_OLD)) not in entries
        if (is_done or own.startswith(_NEW)) and entry.size:
            with open_file(entry.path) as file:  # type: ignore[arg-type]
                listed = json.load(file)
            if listed["version"] != _LIST_VERSION:
                raise PySparkNotImplementedError(f"{entry.path} is from a later release of spark-core.")
            paths |= {os.path.join(above, one) for one in listed["files"]}
    return paths


def entries_in(folder: Uri, is_deep: bool = False) -> list[Entry]:
    entries = _listed(folder, is_deep)
    left_out = _left_out(entries)
    return [entry for name, entry in entries.items() if name not in left_out]


class _File(io.RawIOBase):
    def __init__(self, uri: Uri) -> None:
        with _reaching(uri) as (system, path):
            self._uri, self._file = uri, system.open_input_file(path)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        size = self._file.size()
        return self._file.seek(min(size, offset + (0, self._file.tell(), size)[whence]))

    def readinto(self, buffer: Any) -> int:
        with _reaching(self._uri):
            return self._file.readinto(buffer)

    def readall(self) -> bytes:
        with _reaching(self._uri):
            return self._file.read()

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def open_file(uri: Uri, buffer_bytes: int = _BUFFER_BYTES) -> BinaryIO:
    return io.BufferedReader(_File(uri), buffer_bytes)


def put(folder: Uri, name: str, content: BinaryIO) -> None:
    with _reaching(folder) as (system, path), content:
        if isinstance(system, fs.PyFileSystem):  # object stores have no folders to make
            system.create_dir(os.path.dirname(f"{path}/{name}"))
        with system.open_output_stream(f"{path}/{name}", compression=None) as file:
            shutil.copyfileobj(content, file, _BUFFER_BYTES)


def _put_list(folder: Uri, name: str, files: Iterable[str]) -> None:
    put(folder, name, io.BytesIO(json.dumps({"version": _LIST_VERSION, "files": list(files)}).encode()))


def remove(folder: Uri, name: str) -> None:
    with _reaching(folder) as (system, path):
        system.delete_file(f"{path}/{name}")


def publish(
    folder: Uri, files: Sequence[tuple[str, str]], replaces: Callable[[str], bool], marks_success: bool
) -> None:
    """Uploads local files under names that the folder does not have, and removes the old ones that they replace."""
    before, write = _listed(folder, True), os.urandom(8).hex()
    if taken := [name for _, name in files if name in before]:
        raise PySparkValueError(f"{folder} already has {taken[0]}, and a remote file is never written over.")
    old = [name for name, entry in before.items() if not entry.is_folder and replaces(name)]
    lists = [name for name in old if os.path.basename(name).startswith((_NEW, _OLD))]
    _put_list(folder, _NEW + write, [name for _, name in files])
    if old:
        _put_list(folder, _OLD + write, old)
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(lambda own: put(folder, own[1], open(own[0], "rb")), files))  # noqa: SIM115
        remove(folder, _NEW + write)
        list(pool.map(lambda name: remove(folder, name), sorted(set(old) - set(lists))))
    # An earlier write's list of old files goes before the one that keeps it from counting.
    for name in [*sorted(lists, key=lambda name: _NEW in name), *([_OLD + write] if old else [])]:
        remove(folder, name)
    if marks_success:
        put(folder, "_SUCCESS", io.BytesIO())
