"""Output folders that appear whole or not at all."""

import contextlib
import errno
import os
from collections.abc import Iterable

from spark_core.errors import OutputExists
from spark_core.settings import Settings
from spark_core.sources.paths import located
from spark_core.sources.places import Uri, entry_at


def _joined(parts: Iterable[str]) -> dict[str, str]:
    import shutil

    firsts: dict[str, str] = {}
    for part in parts:
        first = firsts.setdefault(os.path.basename(part).partition("_")[2], part)
        if first != part:
            with open(first, "ab") as whole, open(part, "rb") as piece:
                shutil.copyfileobj(piece, whole, 1 << 20)
    return firsts


class OutputFolder:
    """Tasks write into a hidden staging folder, and the driver renames the finished parts into place in one step.

    A killed driver leaves only the staging folder, which no reader looks into.
    """

    def __init__(self, path: str | os.PathLike[str], settings: Settings) -> None:
        self.path = located(path, settings.access)
        self._adds_to_folder = not settings.validate_output and os.path.isdir(self.path)
        self._mark_success = settings.mark_success
        # A rename cannot cross file systems, so staging is as near to the output as it can be.
        near = self.path if self._adds_to_folder else os.path.dirname(self.path)
        if isinstance(self.path, Uri):
            near = settings.local_dirs[0]
        self._staging = os.path.join(near, f".spark-core-staging-{os.urandom(8).hex()}")

    def begin(self) -> None:
        if (os.path.lexists(self.path) or entry_at(self.path)) and not self._adds_to_folder:
            raise self._exists()
        os.makedirs(self._staging, 0o700)

    def attempt_path(self, partition: int, attempt_id: int, suffix: str = "") -> str:
        """The file for one attempt at one partition. The task returns this path, and `commit` takes it."""
        return os.path.join(self._staging, f"{attempt_id}_part-{partition:05d}{suffix}")

    def commit(self, parts: Iterable[str]) -> None:
        """Publishes these attempts' files and drops all others. Those of one partition are joined, in this order."""
        try:
            if isinstance(self.path, Uri):
                from .remote import publish

                files = [(part, name) for name, part in _joined(parts).items()]
                return publish(self.path, files, lambda _: False, self._mark_success)
            folder = self.path if self._adds_to_folder else os.path.join(self._staging, "output")
            os.makedirs(folder, exist_ok=True)
            for name, part in _joined(parts).items():
                os.replace(part, os.path.join(folder, name))
                # Hadoop would hold the new part against the checksum that it kept for the one replaced.
                with contextlib.suppress(FileNotFoundError):
                    os.remove(os.path.join(folder, f".{name}.crc"))
            if self._mark_success:
                open(os.path.join(folder, "_SUCCESS"), "wb").close()
            if not self._adds_to_folder:
                self._publish(folder)
        finally:
            self.abort()

    def abort(self) -> None:
        """Removes whatever is staged."""
        import shutil

        shutil.rmtree(self._staging, ignore_errors=True)

    def _publish(self, folder: str) -> None:
        try:
            os.rename(folder, self.path)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):  # another writer came first
                raise self._exists() from None
            raise

    def _exists(self) -> OutputExists:
        message = f"The output folder {self.path} already exists. Remove it, or save to another path."
        return OutputExists(message, "PATH_ALREADY_EXISTS", {"outputPath": self.path})
