"""SQL's strings, and values as text."""

from spark_core._kernels import notations, phrases, spelling, wildcards
from spark_core.columnar import optional, pack, struct_of
from spark_core.datatypes.shapes import WIDE

from ..builders import relabel
from ..functions import STR_CONCAT, STR_SIZE, first_shape
from ..registry import Function
from ..tree import BOOL, BYTES, FLOAT, INT, STR, Constant, Expression
from . import declare

EMPTY = Constant("", STR)

READ_INTEGER = declare(spelling, "read_integer", (STR,), optional(INT), with_option=True)
READ_DOUBLE = declare(spelling, "read_double", (STR,), optional(FLOAT), with_option=True)  # needs mending
READ_DECIMAL = declare(spelling, "read_decimal", (STR,), optional(WIDE), with_option=True)
READ_FLAG = declare(spelling, "read_flag", (STR,), optional(BOOL))
WRITE_DECIMAL = declare(spelling, "write_decimal", (WIDE,), STR, with_option=True)
WRITE_DOUBLE = declare(spelling, "write_double", (FLOAT,), STR, with_option=True)

SUBSTRING = declare(phrases, "substring", None, first_shape, with_option=True)
PAD = declare(phrases, "pad", None, first_shape, with_option=True)
TRIM = declare(phrases, "trim", (STR, STR), STR, with_option=True)
SUBSTRING_INDEX = declare(phrases, "substring_index", (STR, STR, INT), STR)
CAPITALIZE_WORDS = declare(phrases, "capitalize_words", (STR,), STR)  # needs mending
FIRST_POINT = declare(phrases, "first_point", (STR,), INT)
EDIT_DISTANCE = declare(phrases, "edit_distance", (STR, STR), INT)
TO_HEX = declare(phrases, "to_hex", (BYTES,), STR, with_option=True)
FROM_HEX = declare(phrases, "from_hex", (STR,), optional(BYTES))
TO_BASE64 = declare(phrases, "to_base64", (BYTES,), STR)
FROM_BASE64 = declare(phrases, "from_base64", (STR,), optional(BYTES))
IS_UTF8 = declare(phrases, "is_utf8", (BYTES,), BOOL)
SOUNDEX = declare(phrases, "soundex", (STR,), STR)
TO_BASE32 = declare(notations, "to_base32", (BYTES,), STR)
COUNT_BITS = declare(notations, "count_bits", (BYTES,), INT)
JARO_WINKLER = declare(notations, "jaro_winkler", (STR, STR), FLOAT)
CONVERT_BASES = declare(notations, "convert_bases", (STR, INT, INT), struct_of((BOOL, optional(STR))))
FILL_PICTURE = declare(notations, "fill_picture", (STR, STR), struct_of((STR, STR)), with_option=True)

LIKE = declare(wildcards, "like", (STR, STR), optional(BOOL), with_option=True)
HAS_PARTS = Function("wildcards.has_parts", (STR,), BOOL, lambda *parts: wildcards.HasParts(pack(list(parts))))


def text(value: Expression | str) -> Expression:
    return Constant(value, STR) if isinstance(value, str) else value


def concatenate(*parts: Expression | str) -> Expression:
    kept = [part for part in map(text, parts) if part is not EMPTY]
    return STR_CONCAT(*kept) if len(kept) > 1 else kept[0] if kept else EMPTY


def size_in_bytes(value: Expression) -> Expression:
    return STR_SIZE(relabel(value, STR))
