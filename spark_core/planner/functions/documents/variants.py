"""The functions of variants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels.variants import KERNELS, Change, Tag
from spark_core.columnar import optional
from spark_core.datatypes.ddl import parse_schema_or_type
from spark_core.datatypes.variants import Encoded
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import field
from spark_core.expressions.registry import Function
from spark_core.expressions.sql.callbacks import by_row, mended
from spark_core.expressions.tree import BYTES, FALSE, INT, Constant, Expression, Struct, Zeros
from spark_core.expressions.tree import Call as Computed

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, as_optional, is_present, map_items, null_of, only_where, present, where_present
from ..aggregates import aggregate
from ..aggregation import gathered
from ..casts import cast
from ..casts.rules import check_cast, result_type
from ..casts.variants import SHAPE, VARIANT, entries_of, from_variant, has_tag, is_valid, parsed, part_of, to_variant
from ..coercion import expect, fixed, mismatch
from ..declaring import builtin, composed, computed, prepared_operation, titled
from ..failing import Fault, requiring, unwrapped
from ..generators import as_fields, generator_of
from ..kinds import mode_of, named
from ..leaves import leaf_types
from ..logic import COALESCE
from ..registry import Call, as_written
from . import variant_trees

_EDIT = Function("variants.edit", None, optional(SHAPE), KERNELS["edit"].with_option)
_NO_JSON = Fault(
    SparkRuntimeException,
    "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
    "{0} is no JSON, or has a key twice. try_parse_json gives NULL for it.",
)
_NO_PATH = Fault(SparkRuntimeException, "INVALID_VARIANT_GET_PATH", "{0} is no path, such as $.a[0].")


@builtin("parse_json", [t.STRING], VARIANT, raises=True, tries="try_parse_json")
def _parse(term: Apply, text: Expression) -> Expression:
    return unwrapped(term, parsed(text), _NO_JSON, text)


def _lower_get(term: Apply, variant: Expression, path: Constant) -> Expression:
    steps = variant_trees.steps_of(path.value)
    if steps is None:
        return requiring(FALSE, null_of(term.type), _NO_PATH.error(term.place, term.type, t.STRING), path)
    return where_present([part_of(variant, steps)], lambda own: from_variant(own, term.type, term.options, term.place))


_GET = prepared_operation("variant_get", _lower_get, (1,))


@composed("variant_get try_variant_get", 2, 3, lambda name, texts: as_written(name, texts[:2]))
def _get(call: Call, _: Term, _path: Term, *target: Term) -> Term:
    kind = result_type(parse_schema_or_type(fixed(call, 2, t.STRING).value or ""), True) if target else VARIANT
    check_cast(VARIANT, kind, mode_of(call.settings), call.place)
    children, mode = (expect(call, 0, VARIANT), expect(call, 1, t.STRING)), mode_of(call.settings, call.name[0] == "t")
    return Apply(_GET, children, kind, nullable=True, options=mode, may_raise=True, place=call.place)


@builtin("is_variant_null", [VARIANT], t.BOOLEAN, nullable=False, strict=False)
def _is_null(_: Apply, variant: Expression) -> Expression:
    return all_of([is_present(variant), has_tag(present(variant), Tag.NULL_VALUE)])


builtin("is_valid_variant", [VARIANT], t.BOOLEAN)(lambda _, variant: is_valid(variant))


def _changed(
    variant: Expression, change: Change, new: Expression | None = None, steps: variant_trees.Steps = ()
) -> Computed:
    pairs = [(-1, step) if isinstance(step, str) else (step, "") for step in steps]
    path = Struct(tuple([Struct((Constant(index, INT), Constant(key.encode(), BYTES))) for index, key in pairs]))
    return _EDIT(variant, new or Zeros(SHAPE), path, constants=(int(change),))


def _slowly(variant: Encoded, _new: Encoded, _steps: object, change: Callable[..., Encoded], *given: Any) -> Encoded:
    return change(variant, *given)


# Variants of one schema are mostly equal once they are blank, so Python meets few different ones.
_BLANK = Operation("blank", lambda _, variant: present(mended(_changed(variant, Change.BLANK), _slowly, tuple)))


def _blank(call: Call) -> Term:
    return Apply(_BLANK, (expect(call, 0, VARIANT),), VARIANT)


composed("schema_of_variant", 1)(lambda call, _: computed(variant_trees.schema_of, t.STRING, _blank(call)))
aggregate("schema_of_variant_agg", 1)(
    lambda call, _: computed(variant_trees.schema_of_all, t.STRING, gathered(_blank(call), how="union"))
)


def _lower_entries(_: Apply, variant: Expression) -> Expression:
    def row(entry: Expression) -> Expression:
        key = only_where(has_tag(variant, Tag.OBJECT), field(entry, 1))
        return as_optional(Struct((as_optional(field(entry, 0)), key, as_optional(field(entry, 2)))))

    return map_items(entries_of(variant), row)


_OBJECT = Operation("to_variant_object", lambda term, value: to_variant(value, term.children[0].type))
_ENTRIES = Operation("variant_entries", _lower_entries)


@composed("to_variant_object", 1)
def _to_object(call: Call, value: Term) -> Term:
    if not isinstance(value.type, t.ArrayType | t.MapType | t.StructType):
        raise mismatch(call, "CAST_WITHOUT_SUGGESTION", f"takes an array, a map or a struct, not {named(value.type)}")
    check_cast(VARIANT, value.type, mode_of(call.settings), call.place)
    if all(isinstance(leaf, t.IntegralType) or leaf in (t.STRING, t.BOOLEAN) for leaf in leaf_types(value.type)):
        options = call.to("map", Literal("ignoreNullFields", t.STRING), Literal("false", t.STRING))
        variant = call.to("parse_json", call.to("to_json", value, options))  # JSON loses nothing of these
        return Apply(COALESCE, (variant,), VARIANT, nullable=value.nullable)
    return Apply(_OBJECT, (value,), VARIANT)


@composed("variant_explode variant_explode_outer", 1)
def _explode(call: Call, _: Term) -> Term:
    fields = (
        t.StructField("pos", t.INTEGER, False),
        t.StructField("key", t.STRING),
        t.StructField("value", VARIANT, False),
    )
    entries = Apply(_ENTRIES, (expect(call, 0, VARIANT),), t.ArrayType(t.StructType(list(fields)), False))
    return generator_of(entries, as_fields, call.name.endswith("outer"))


def _lower_edit(term: Apply, variant: Expression, path: Constant, new: Expression, *creates: Constant) -> Expression:
    name = term.operation.name.removeprefix("variant_")
    given = path.value, name, not creates or creates[0].value, term.options.is_try
    steps = variant_trees.steps_of(path.value)
    if steps is None or not (steps or name == "array_append") or not given[2]:
        return by_row(variant_trees.edited, optional(SHAPE), variant, new, given=given)
    return mended(_changed(variant, Change[name.upper()], new, steps), _slowly_edited, *given)


def _slowly_edited(variant: Encoded, new: Encoded, _steps: object, *given: Any) -> Encoded | None:
    return variant_trees.edited(variant, new, *given)


def _lower_delete(_: Apply, variant: Expression, path: Constant) -> Expression:
    if not (steps := variant_trees.steps_of(path.value)):
        return by_row(variant_trees.without, SHAPE, variant, path)
    return present(mended(_changed(variant, Change.DELETE, steps=steps), _slowly, variant_trees.without, path.value))


def _lower_strip(_: Apply, variant: Expression, in_arrays: Constant) -> Expression:
    change = Change.STRIP_ALL if in_arrays.value else Change.STRIP
    return present(mended(_changed(variant, change), _slowly, variant_trees.without_nulls, in_arrays.value))


_EDITS = {
    name: prepared_operation(f"variant_{name}", _lower_edit, (1, 3)) for name in ("set", "insert", "array_append")
}
_DELETE, _STRIP = (
    prepared_operation("variant_delete", _lower_delete, (1,)),
    Operation("variant_strip_nulls", _lower_strip),
)


def _edit(call: Call, _: Term, _path: Term, value: Term, *creates: Term) -> Term:
    mode, operation = mode_of(call.settings, call.name.startswith("try_")), _EDITS[call.name.partition("variant_")[2]]
    children = [expect(call, 0, VARIANT), expect(call, 1, t.STRING), cast(value, VARIANT, call.settings, call.place)]
    children += [fixed(call, 3, t.BOOLEAN)] if creates else []
    return Apply(operation, tuple(children), VARIANT, nullable=mode.is_try or None, options=mode, may_raise=True)


composed("variant_insert try_variant_insert variant_array_append try_variant_array_append", 3)(_edit)
composed("variant_set try_variant_set", 3, 4, titled(None, "true", first=3))(_edit)


@composed("variant_delete", 2, None)
def _delete(call: Call, _: Term, *paths: Term) -> Term:
    """A path that is null is passed over."""
    variant, mode = expect(call, 0, VARIANT), mode_of(call.settings)
    for position in range(len(paths)):
        path = expect(call, position + 1, t.STRING)
        rest = Apply(_DELETE, (variant, path), VARIANT, options=mode, may_raise=True)
        variant = Apply(COALESCE, (rest, variant), VARIANT, nullable=variant.nullable) if path.nullable else rest
    return variant


@composed("variant_strip_nulls", 1, 2, titled(None, "true", first=1))
def _strip(call: Call, _: Term, *in_arrays: Term) -> Term:
    flag = fixed(call, 1, t.BOOLEAN) if in_arrays else Literal(True, t.BOOLEAN)
    return Apply(_STRIP, (expect(call, 0, VARIANT), flag), VARIANT, may_raise=True)
