"""An application's private folders under `spark.local.dir`."""

import fcntl
import os
import re
from contextlib import suppress
from itertools import count

_held: dict[str, int] = {}


def _lock(folder: str) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise
    except OSError:  # this file system has no locks, so the process id alone tells
        pass
    return descriptor


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def _remove_abandoned(parent: str) -> None:
    """The folders of this user's drivers that were killed. The lock shields those of another container."""
    with suppress(OSError):
        for name in os.listdir(parent):
            if (found := re.fullmatch(r"spark-core-(\d+)-[0-9a-f]{12}", name)) and not _is_running(int(found[1])):
                with suppress(OSError):
                    os.close(_lock(folder := os.path.join(parent, name)))
                    if os.lstat(folder).st_uid == os.getuid():
                        import shutil

                        shutil.rmtree(folder)


class Scratch:
    """Picklable, so that workers write beside the driver. Only the driver removes it."""

    _names = count()

    def __init__(self, parents: list[str], is_on_node: bool = False) -> None:
        self.is_on_node = is_on_node
        name = f"spark-core-{os.getpid()}-{os.urandom(6).hex()}"
        self.folders = [os.path.join(parent, name) for parent in parents]
        for folder in self.folders:
            os.makedirs(folder, mode=0o700)
            _held[folder] = _lock(folder)
            _remove_abandoned(os.path.dirname(folder))
        self.user_files = os.path.join(self.folders[0], "files")

    def new_path(self, kind: str) -> str:
        number = next(self._names)
        return os.path.join(self.folders[number % len(self.folders)], f"{kind}-{os.getpid()}-{number}")

    def outbox(self, attempt: int) -> str:
        return os.path.join(self.folders[0], f"outbox-{attempt}")

    def holds(self, path: str) -> bool:
        return path.startswith(tuple(self.folders))

    def remove(self) -> None:
        for folder in self.folders:
            try:
                os.rmdir(folder)
            except OSError:
                import shutil

                shutil.rmtree(folder, ignore_errors=True)
            if (descriptor := _held.pop(folder, None)) is not None:
                os.close(descriptor)
