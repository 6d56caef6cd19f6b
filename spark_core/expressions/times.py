"""Functions of dates and times, which they take as days or microseconds since 1970."""

from spark_core._kernels import dates, datetext
from spark_core.columnar import struct_of

from .registry import Function
from .tree import BOOL, FLOAT, INT, STR

SPLIT = Function("date.split", (INT,), struct_of((INT, INT, INT)), dates.KERNELS["date.split"])
ISO_WEEK = Function("date.iso_week", (INT,), struct_of((INT, INT)), dates.KERNELS["date.iso_week"])
JOIN = Function("date.join", None, INT, dates.KERNELS["date.join"], raises=ValueError)
LOCAL_OFFSET = Function("date.local_offset", (INT,), INT, dates.KERNELS["date.local_offset"], may_fail=True)
SCALE = Function("time.scale", (FLOAT, INT), INT, dates.KERNELS["time.scale"], may_fail=True)

# The constants are those of the kernel.
READ = Function("time.read", (STR,), struct_of((INT, INT)), datetext.Read, raises=ValueError)
WRITE = Function("time.write", (INT, INT), STR, datetext.Write, may_fail=True)
DATE_FROM_ISO, TIME_FROM_ISO = (
    Function(name, (STR,), struct_of((INT, INT, BOOL)), datetext.KERNELS[name], raises=ValueError)
    for name in ("date.from_iso", "time.from_iso")
)
