"""The functions of Columns. Each builds a call of the SQL function that `planner.functions` declares."""

from spark_core.datatypes import ArrayType as ArrayType
from spark_core.datatypes import DataType as DataType
from spark_core.datatypes import MapType as MapType
from spark_core.datatypes import StringType as StringType
from spark_core.datatypes import StructType as StructType

from ..column import Column as Column
from ..column import lit as lit
from .aggregates import *
from .basics import *
from .documents import *
from .encodings import *
from .maths import *
from .nested import *
from .sketches import *
from .spatial import *
from .strings import *
from .times import *
from .windows import *

# As in PySpark, `import *` leaves out those that would hide Python's `chr` and the modules `random` and `uuid`.
__all__ = [
    name
    for name, value in globals().items()
    if name == "lit" or getattr(value, "__module__", "").startswith(f"{__name__}.")
    if not value.__module__.endswith("._arguments") and name not in ("chr", "random", "uuid")
]
