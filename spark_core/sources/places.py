"""Files and folders, on this machine or in a store that a URI names."""

from __future__ import annotations

import os
import re
import stat
from typing import BinaryIO, NamedTuple

_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://", re.IGNORECASE)


class Uri(str):
    """A path in a remote store. It carries the settings that open it to any process, and never shows them."""

    access: tuple[tuple[str, str], ...] = ()

    def at(self, text: str) -> Uri:
        other = Uri(text)
        other.access = self.access
        return other


class Entry(NamedTuple):
    path: str
    size: int
    is_folder: bool
    changed_millis: int


def is_remote(path: str | os.PathLike[str]) -> bool:
    return bool(_SCHEME.match(os.fspath(path)))


def remote_uri(text: str, access: tuple[tuple[str, str], ...]) -> Uri:
    from .remote import checked

    uri = Uri(checked(text))
    uri.access = access
    return uri


def without_secrets(error: Exception, path: str) -> str:
    problem = str(error)
    for key, value in getattr(path, "access", ()):
        if value and any(word in key for word in ("secret", "token", ".key")):
            problem = problem.replace(value, "***")
    return problem


def inside(folder: str, name: str) -> str:
    return folder.at(f"{folder}/{name}") if isinstance(folder, Uri) else os.path.normpath(os.path.join(folder, name))


def shown(path: str) -> str:
    """As Spark names a file to its user."""
    return str(path) if is_remote(path) else f"file:{path}"


def _local_entry(path: str, status: os.stat_result) -> Entry:
    return Entry(path, status.st_size, stat.S_ISDIR(status.st_mode), status.st_mtime_ns // 1_000_000)


def entry_at(path: str) -> Entry | None:
    if isinstance(path, Uri):
        from . import remote

        return remote.entry_at(path)
    try:
        return _local_entry(path, os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def entries_in(folder: str) -> list[Entry]:
    """In the order of their names. Links to nothing are left out if their names are hidden ones."""
    if isinstance(folder, Uri):
        from . import remote

        return remote.entries_in(folder)
    listed = (own for own in os.scandir(folder) if own.name[0] not in "._" or os.path.exists(own.path))
    return sorted([_local_entry(own.path, own.stat()) for own in listed])


def names_in(folder: str) -> list[str]:
    return [os.path.basename(own.path) for own in entries_in(folder)] if isinstance(folder, Uri) else os.listdir(folder)


def open_file(path: str) -> BinaryIO:
    if isinstance(path, Uri):
        from . import remote

        return remote.open_file(path)
    return open(path, "rb")


def local_copy(path: str) -> BinaryIO:
    """A file that can be mapped into memory: the file itself, or a nameless copy of a remote one."""
    if not isinstance(path, Uri):
        return open(path, "rb")
    import shutil
    import tempfile

    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with open_file(path) as file:
        shutil.copyfileobj(file, copy, 1 << 20)
    copy.flush()
    return copy
