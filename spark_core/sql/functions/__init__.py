"""The functions of Columns. Each builds a call of the SQL function that `planner.functions` declares."""

import importlib
import typing

from spark_core.datatypes import ArrayType as ArrayType
from spark_core.datatypes import DataType as DataType
from spark_core.datatypes import MapType as MapType
from spark_core.datatypes import StringType as StringType
from spark_core.datatypes import StructType as StructType

from ..column import Column as Column
from ..column import lit as lit
from ..udf_kinds import ArrowUDFType as ArrowUDFType
from ..udf_kinds import PandasUDFType as PandasUDFType
from .aggregates import *
from .basics import *
from .documents import *
from .encodings import *
from .maths import *
from .nested import *
from .python import *
from .sketches import *
from .spatial import *
from .strings import *
from .times import *
from .windows import *

# Imported when first asked for, since they bring `dataclasses` and `inspect` along.
_HOMES = {
    "UserDefinedFunction": "udf",
    **dict.fromkeys(("UserDefinedTableFunction", "SkipRestOfInputTableException"), "udtf"),
    **dict.fromkeys(
        ("AnalyzeArgument", "AnalyzeResult", "OrderingColumn", "PartitioningColumn", "SelectedColumn"), "udtf"
    ),
}
# As in PySpark, `import *` leaves out those that would hide Python's `chr` and the modules `random` and `uuid`.
__all__ = [  # noqa: PLE0604
    *_HOMES,
    *("ArrowUDFType", "PandasUDFType", "lit"),
    *[
        name
        for name, value in globals().items()
        if getattr(value, "__module__", "").startswith(f"{__name__}.") and not value.__module__.endswith("._arguments")
        if name not in ("chr", "random", "uuid")
    ],
]


def __getattr__(name: str) -> typing.Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"spark_core.sql.{_HOMES[name]}"), name)
