"""SQL's dates, as days since 1970, and its timestamps, as microseconds."""

from functools import partial

from spark_core._kernels import calendars, timepatterns
from spark_core.columnar import optional, struct_of

from ..registry import Function
from ..tree import INT, STR
from . import declare
from .zones import transitions_of

SPLIT = declare(calendars, "split", (INT,), struct_of((INT, INT, INT)))
JOIN = declare(calendars, "join", (INT, INT, INT), optional(INT))
ADD_MONTHS = declare(calendars, "add_months", (INT, INT), optional(INT))
READ_DATE = declare(calendars, "read_date", (STR,), optional(INT))
READ_TIMESTAMP = declare(calendars, "read_timestamp", (STR,), optional(struct_of((INT, STR))), with_option=True)

# They take a time and the name of a zone. The time is an instant for the first, and local for the second.
OFFSET_AT_INSTANT, OFFSET_AT_LOCAL = (
    Function(name, (INT, STR), optional(INT), calendars.Offsets(partial(transitions_of, is_local=is_local)))
    for name, is_local in (("zone.offset_at_instant", False), ("zone.offset_at_local", True))
)

# The constants are those of the kernel.
WRITE = Function("timepatterns.write", (INT, INT, INT), STR, timepatterns.Write)
READ = Function("timepatterns.read", (STR,), optional(struct_of((INT, STR, optional(INT)))), timepatterns.Read)
