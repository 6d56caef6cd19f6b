"""The types of columns, and `Row`."""

from spark_core.datatypes import AnsiIntervalType as AnsiIntervalType
from spark_core.datatypes import AnyTimeType as AnyTimeType
from spark_core.datatypes import (
    ArrayType,
    BinaryType,
    BooleanType,
    ByteType,
    CalendarIntervalType,
    CharType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    Geography,
    GeographyType,
    Geometry,
    GeometryType,
    IntegerType,
    LongType,
    MapType,
    NullType,
    Row,
    ShortType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    VarcharType,
    VariantType,
    VariantVal,
    YearMonthIntervalType,
)
from spark_core.datatypes import AtomicType as AtomicType
from spark_core.datatypes import DatetimeType as DatetimeType
from spark_core.datatypes import FractionalType as FractionalType
from spark_core.datatypes import IntegralType as IntegralType
from spark_core.datatypes import NumericType as NumericType
from spark_core.datatypes import UserDefinedType as UserDefinedType
from spark_core.datatypes.row import named_row

__all__ = [
    "ArrayType",
    "BinaryType",
    "BooleanType",
    "ByteType",
    "CalendarIntervalType",
    "CharType",
    "DataType",
    "DateType",
    "DayTimeIntervalType",
    "DecimalType",
    "DoubleType",
    "FloatType",
    "Geography",
    "GeographyType",
    "Geometry",
    "GeometryType",
    "IntegerType",
    "LongType",
    "MapType",
    "NullType",
    "Row",
    "ShortType",
    "StringType",
    "StructField",
    "StructType",
    "TimeType",
    "TimestampNTZType",
    "TimestampType",
    "VarcharType",
    "VariantType",
    "VariantVal",
    "YearMonthIntervalType",
]

# The name under which PySpark's pickle files ask for a row.
_create_row = named_row
