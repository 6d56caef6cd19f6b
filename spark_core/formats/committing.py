"""A table's folder changes in one step: a reader finds all the old files or all the new, whenever the writer dies."""

from __future__ import annotations

import ctypes
import fcntl
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from spark_core.errors import AnalysisException
from spark_core.sources.places import Uri, entry_at

_STAGING = ".spark-core-staging-"
_EXCHANGE, _HERE = 2, -100


def exchange(first: str, second: str) -> None:
    """Swaps two folders. Where the file system cannot, the old one is for a moment only under the other's name."""
    library, paths = ctypes.CDLL(None, use_errno=True), (os.fsencode(first), os.fsencode(second))
    if sys.platform == "darwin":
        failed = library.renamex_np(*paths, _EXCHANGE)
    else:
        failed = not hasattr(library, "renameat2") or library.renameat2(_HERE, paths[0], _HERE, paths[1], _EXCHANGE)
    if failed:
        os.rename(second, aside := f"{second}.replaced-{os.urandom(4).hex()}")
        os.rename(first, second)
        os.rename(aside, first)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _keep(old: str, new: str, replaced: Collection[str], inside: str = "") -> None:
    """Links the old files into the new folder, but for those under the replaced folders."""
    os.makedirs(os.path.join(new, inside), exist_ok=True)
    for entry in os.scandir(os.path.join(old, inside)):
        name = os.path.join(inside, entry.name)
        if entry.is_dir(follow_symlinks=False):
            if name not in replaced:
                _keep(old, new, replaced, name)
        elif not os.path.lexists(target := os.path.join(new, name)):
            try:
                os.link(entry.path, target, follow_symlinks=False)
            except OSError:  # not every file system has links
                shutil.copy2(entry.path, target, follow_symlinks=False)


def already_exists(path: str) -> Exception:
    return AnalysisException(
        f"{path} already exists. Set the mode to overwrite or append.", "PATH_ALREADY_EXISTS", {"outputPath": path}
    )


class Commit:
    """Tasks write into a hidden folder beside the table, where its next state is put together."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        parent = os.path.dirname(self.path)
        os.makedirs(parent, exist_ok=True)
        self.staging = os.path.join(parent, _STAGING + os.urandom(8).hex())
        os.mkdir(self.staging)

    def publish(
        self, files: Iterable[tuple[str, str]], mode: str, marks_success: bool, replaced: Collection[str] = ()
    ) -> None:
        """`files` pair a staged path with a name in the table. "dynamic" overwrites the folders that they are in.

        "append" leaves out the folders that are `replaced`.
        """
        new, folders = os.path.join(self.staging, "table"), set()
        os.mkdir(new)
        for staged, name in files:
            os.makedirs(os.path.dirname(target := os.path.join(new, name)), exist_ok=True)
            os.rename(staged, target)
            folders.add(os.path.dirname(name))
        if marks_success:
            open(os.path.join(new, "_SUCCESS"), "wb").close()
        with _locked(os.path.dirname(self.path)):
            if not os.path.lexists(self.path):
                os.rename(new, self.path)
            elif mode in ("error", "errorifexists") or (mode != "overwrite" and not os.path.isdir(self.path)):
                raise already_exists(self.path)
            elif mode != "ignore":
                if mode != "overwrite":
                    _keep(self.path, new, folders if mode == "dynamic" else set(replaced))
                if os.path.isdir(self.path):
                    shutil.copymode(self.path, new)
                exchange(new, self.path)

    def clean_up(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.staging)


class RemoteCommit(Commit):
    """Tasks write into a folder on this machine, from which the files are uploaded."""

    def __init__(self, path: Uri) -> None:
        import tempfile

        self._uri, self.staging = path, tempfile.mkdtemp(prefix=_STAGING)

    def publish(
        self, files: Iterable[tuple[str, str]], mode: str, marks_success: bool, replaced: Collection[str] = ()
    ) -> None:
        from spark_core.sources import remote

        there, files = entry_at(self._uri), list(files)
        if there and (mode in ("error", "errorifexists") or not there.is_folder):
            raise already_exists(self._uri)
        folders = tuple(
            {f"{own}/" for own in ([os.path.dirname(name) for _, name in files] if mode == "dynamic" else replaced)}
        )
        if not (there and mode == "ignore"):
            remote.publish(
                self._uri, files, lambda name: mode == "overwrite" or name.startswith(folders), marks_success
            )


def commit_to(path: str) -> Commit:
    return RemoteCommit(path) if isinstance(path, Uri) else Commit(path)
