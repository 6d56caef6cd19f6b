"""An application's private folders under `spark.local.dir`."""

import os
from itertools import count


class Scratch:
    """Picklable, so that workers write beside the driver. Only the driver removes it."""

    _names = count()

    def __init__(self, parents: list[str]) -> None:
        name = f"spark-core-{os.getpid()}-{os.urandom(6).hex()}"
        self.folders = [os.path.join(parent, name) for parent in parents]
        for folder in self.folders:
            os.makedirs(folder, mode=0o700)
        self.user_files = os.path.join(self.folders[0], "files")

    def new_path(self, kind: str) -> str:
        number = next(self._names)
        return os.path.join(self.folders[number % len(self.folders)], f"{kind}-{os.getpid()}-{number}")

    def remove(self) -> None:
        for folder in self.folders:
            try:
                os.rmdir(folder)
            except OSError:
                import shutil

                shutil.rmtree(folder, ignore_errors=True)
