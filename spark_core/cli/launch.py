"""Runs a submitted script in this process, as `python script.py` would."""

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from spark_core import conf
from spark_core.aliasing import install_as_pyspark
from spark_core.sources.paths import local_path

INTERRUPTED_STATUS = 130


def launch(program: list[str], settings: dict[str, str]) -> int:
    """Runs `program[0]` as `__main__` and returns the exit status. `sys.exit` in the script passes through."""
    script = local_path(program[0])
    conf.SUBMITTED.update(settings)
    install_as_pyspark()
    sys.argv = [script, *program[1:]]
    # The first entry is the launcher's own folder, unless Python was told to add none.
    sys.path[: not sys.flags.safe_path] = [
        os.path.dirname(os.path.realpath(script)),
        *_import_roots(settings.get("spark.submit.pyFiles", "")),
    ]
    # runpy would take the module away again before the script's threads and exit handlers are done with it.
    module = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", script)
    vars(module).update(__file__=script, __loader__=loader, __builtins__=builtins, __cached__=None)
    try:
        exec(compile(loader.get_data(script), script, "exec", dont_inherit=True), vars(module))
    except (Exception, KeyboardInterrupt) as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
        return INTERRUPTED_STATUS if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _import_roots(py_files: str) -> list[str]:
    """The `sys.path` entries for --py-files. Single modules get a folder of their own, away from their neighbours."""
    paths = [path for path in py_files.split(",") if path]
    modules = [path for path in paths if path.endswith(".py")]
    if not modules:
        return paths
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="spark-core-py-files-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for path in modules:
        shutil.copy(path, folder)
    return [folder, *(path for path in paths if path not in modules)]
