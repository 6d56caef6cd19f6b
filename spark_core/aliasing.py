"""The import hook under which `pyspark.X` is the very module `spark_core.X`."""

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from spark_core.errors import Py4JError, Py4JJavaError, PySparkRuntimeError

# Each of these names, and what is below it, is answered here and never by an installed package.
_PACKAGES = {
    "pyspark": "spark_core",
    "graphframes": "spark_core.graph",
    "delta": "spark_core.delta",
    "py4j": None,
    "findspark": None,
}
_MOVED = {
    **{f"pyspark.core.{name}": f"spark_core.{name}" for name in ("rdd", "context", "broadcast", "files", "status")},
    **{f"pyspark.errors.exceptions{name}": "spark_core.errors" for name in ("", ".base", ".captured")},
    **{f"pyspark.sql.classic.{name}": f"spark_core.sql.{name}" for name in ("column", "dataframe", "window")},
    **dict.fromkeys(("pyspark.sql.functions.builtin", "pyspark.sql.pandas.functions"), "spark_core.sql.functions"),
    "pyspark.sql.pandas.types": "spark_core.datatypes.arrow_types",
    "pyspark.sql.merge": "spark_core.sql.table_writers",
    "pyspark.cloudpickle": "cloudpickle",
}
# Modules that have no counterpart of ours, as the names that programs take from them.
_STAND_INS: dict[str, dict[str, Any]] = {
    "pyspark.core": {},
    "pyspark.sql.classic": {},
    "pyspark.sql.pandas": {},
    "py4j": {},
    "py4j.protocol": {"Py4JError": Py4JError, "Py4JJavaError": Py4JJavaError},
    "findspark": {"init": lambda *_args, **_options: None, "find": lambda: os.path.dirname(__file__)},
}


def _own_name(name: str) -> str | None:
    package, dot, rest = name.partition(".")
    home = _PACKAGES[package]
    return _MOVED.get(name) or (home and home + dot + rest)


class _AliasImporter:
    """The finder and the loader of the names in `_PACKAGES`."""

    def find_spec(
        self, name: str, _path: Sequence[str] | None = None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in _PACKAGES:
            return None
        if name in _STAND_INS:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        from importlib.util import find_spec

        own_name = _own_name(name)
        if own_name is None or find_spec(own_name) is None:
            raise ModuleNotFoundError(f"spark-core, which stands in for PySpark here, does not have {name}", name=name)
        return ModuleSpec(name, self, loader_state=own_name)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in _STAND_INS:
            vars(module).update(_STAND_INS[name])
        else:
            # An import returns what it finds in sys.modules afterwards. Handing our module to `create_module`
            # instead would have its `__spec__` overwritten.
            assert module.__spec__ is not None
            sys.modules[name] = importlib.import_module(module.__spec__.loader_state)


_IMPORTER = _AliasImporter()


def is_installed() -> bool:
    return _IMPORTER in sys.meta_path


def install_as_pyspark() -> None:
    """Makes `import pyspark` give spark-core from now on, even where PySpark is installed."""
    if is_installed():
        return
    imported = sys.modules.get("pyspark")
    if imported is not None and imported.__name__ != "spark_core":
        raise PySparkRuntimeError(
            "PySpark itself is already imported. Call spark_core.install_as_pyspark() before the first "
            "`import pyspark`, or run the program with `spark-core submit`."
        )
    sys.meta_path.insert(0, _IMPORTER)
