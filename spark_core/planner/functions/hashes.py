"""`hash` and `xxhash64`, whose values users store."""

from spark_core import datatypes as t
from spark_core._kernels.murmur import Hash
from spark_core.datatypes.shapes import NARROW_DIGITS
from spark_core.expressions.builders import choose, field
from spark_core.expressions.registry import Function
from spark_core.expressions.sql.numbers import whole
from spark_core.expressions.tree import INT, Expression, Struct

from ..terms import Apply, Operation, Term
from ..values import is_present, present
from .coercion import check_count, mismatch
from .failing import not_built, refuse_collations
from .kinds import TEXT, bits_of, contains, parts_of
from .registry import Call, function

_SEED = 42
HASH = Function("murmur.hash", None, INT, Hash)
_LEAVES: dict[t.DataType, str] = {t.NULL: "b", t.BOOLEAN: "b", t.FLOAT: "f", t.DOUBLE: "d", t.BINARY: "s"}


def _codes(kind: t.DataType) -> str:
    refuse_collations(kind)
    if isinstance(kind, t.UserDefinedType):
        return _codes(kind.sqlType())
    if isinstance(kind, t.ArrayType | t.StructType):
        return "." + "".join("." + _codes(part) for part in parts_of(kind))
    if isinstance(kind, t.DecimalType):
        return "wll" if kind.precision > NARROW_DIGITS else "l"
    if isinstance(kind, t.CalendarIntervalType):
        raise not_built("hashes of calendar intervals inside other values")
    return "s" if isinstance(kind, TEXT) else _LEAVES.get(kind) or ("l" if bits_of(kind) == 64 else "i")


def _lower(term: Apply, *values: Expression) -> Expression:
    seed = whole(_SEED)
    for child, value in zip(term.children, values, strict=True):
        inner = present(value)
        if isinstance(child.type, t.CalendarIntervalType):
            inner, codes = Struct(tuple([field(inner, position) for position in (2, 1, 0)])), ".lii"
        else:
            codes = _codes(child.type)
        hashed = HASH(seed, inner, constants=(inner.shape, codes.encode(), term.type is t.LONG))
        seed = choose(is_present(value), hashed, seed)
    return seed


_OPERATIONS = {name: Operation(name, _lower, strict=False) for name in ("hash", "xxhash64")}


@function(*_OPERATIONS)
def _hash(call: Call) -> Term:
    check_count(call, 1, None)
    for refused, reason in ((t.MapType, "HASH_MAP_TYPE"), (t.VariantType, "HASH_VARIANT_TYPE")):
        if any(contains(argument.type, refused) for argument in call.arguments):
            raise mismatch(call, reason, f"takes no {refused.typeName()}, as equal ones could differ in their hashes")
    kind = t.INTEGER if call.name == "hash" else t.LONG
    return Apply(_OPERATIONS[call.name], tuple(call.arguments), kind, nullable=False)
