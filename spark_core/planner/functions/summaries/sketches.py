"""The functions of sketches that users store: HLL, KLL, theta and tuple."""

from __future__ import annotations

from functools import partial

from spark_core import datatypes as t
from spark_core._kernels import digests
from spark_core.columnar import Kind
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import at
from spark_core.expressions.builders import field
from spark_core.expressions.functions import LIST_GROUP, LIST_LENGTH
from spark_core.expressions.python import LIST_ASCENDING, LIST_SLICE
from spark_core.expressions.sql import declare
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import size_in_bytes
from spark_core.expressions.tree import BYTES, FLOAT, INT, Expression, ListOf, Struct

from ...terms import FALSE, Apply, Literal, Operation, Term
from ...values import as_optional, map_items, only_where
from ..aggregates import aggregate
from ..aggregation import gathered
from ..coercion import by_position, expect, fixed, mismatch, unexpected, wrong_count
from ..collections import lists
from ..declaring import composed, computed, in_python, titled
from ..registry import Call, function
from . import library_sketches as library
from . import theta

_KEY = declare(digests, "sketch_key", None, INT, with_option=True)
_KLL_TYPES: dict[str, t.DataType] = {"bigint": t.LONG, "float": t.FLOAT, "double": t.DOUBLE}
_KLL_INPUTS = {"bigint": (t.LONG, t.INTEGER, t.SHORT, t.BYTE), "float": (t.FLOAT,), "double": (t.DOUBLE, t.FLOAT)}
_KEY_TYPES = t.INTEGER, t.LONG, t.FLOAT, t.DOUBLE, t.STRING, t.BINARY
_DEFAULTS = {"lgNomEntries": Literal(12, t.INTEGER), "mode": Literal("sum", t.STRING)}


def _one_of(call: Call, *kinds: t.DataType) -> Term:
    if call.arguments[0].type not in (*kinds, t.NULL):
        raise unexpected(call, 0, *kinds)
    return expect(call, 0, *kinds)


def _sketch(call: Call, position: int = 0) -> Term:
    return expect(call, position, t.BINARY)


def _bits(call: Call, position: int, most: int, condition: str) -> int:
    bits = fixed(call, position, t.INTEGER).value if call.arguments[position:] else 12
    if bits is None or not 4 <= bits <= most:
        raise SparkRuntimeException(at(call.place, f"A sketch's size is from 4 to {most} bits, not {bits}."), condition)
    return bits


@aggregate("hll_sketch_agg", 1, 2, titled(None, "12", first=1))
def _hll(call: Call, *_: Term) -> Term:
    values = gathered(_one_of(call, t.INTEGER, t.LONG, t.STRING, t.BINARY), how="union")
    return computed(library.hll_of, t.BINARY, values, given=(_bits(call, 1, 21, "HLL_INVALID_LG_K"),))


in_python("hll_sketch_estimate", [t.BINARY], t.LONG, raises=True)(library.hll_estimate)


@composed("hll_union", 2, 3, titled(None, "false", first=2))
def _hll_union(call: Call, *arguments: Term) -> Term:
    may_differ = expect(call, 2, t.BOOLEAN) if arguments[2:] else FALSE
    return computed(library.hll_union, t.BINARY, _pair(call), may_differ)


def _pair(call: Call) -> Term:
    return Apply(_PAIR, (_sketch(call), _sketch(call, 1)), t.ArrayType(t.BINARY))


@aggregate("hll_union_agg", 1, 2, titled(None, "false", first=1))
def _hll_union_all(call: Call, _: Term, *flag: Term) -> Term:
    return computed(library.hll_union, t.BINARY, gathered(_sketch(call)), fixed(call, 1, t.BOOLEAN) if flag else FALSE)


def _kll_names(*stems: str) -> str:
    return " ".join(f"kll_{stem}_{kind}" for stem in stems for kind in _KLL_TYPES)


@aggregate(_kll_names("sketch_agg", "merge_agg"), 1, 2)
def _kll(call: Call, _: Term, *given: Term) -> Term:
    kind, size = call.name.rpartition("_")[2], fixed(call, 1, t.INTEGER).value if given else None
    if given and not 8 <= (size or 0) <= 65535:
        raise mismatch(call, "TYPE_CHECK_FAILURE_WITH_HINT", f"needs a k from 8 to 65535, not {size}")
    if "merge" in call.name:
        return computed(library.kll_merged, t.BINARY, gathered(_sketch(call)), given=(kind, size))
    return computed(library.kll_of, t.BINARY, gathered(_one_of(call, *_KLL_INPUTS[kind])), given=(kind, size or 200))


@composed(_kll_names("sketch_get_n", "sketch_to_string"), 1)
def _kll_facts(call: Call, _: Term) -> Term:
    compute, result = (library.kll_count, t.LONG) if "get_n" in call.name else (library.kll_text, t.STRING)
    return computed(compute, result, _sketch(call), given=(call.name.rpartition("_")[2],))


@composed(_kll_names("sketch_merge"), 2)
def _kll_merge(call: Call, *_: Term) -> Term:
    return computed(library.kll_merged, t.BINARY, _pair(call), given=(call.name.rpartition("_")[2], None))


@composed(_kll_names("sketch_get_quantile", "sketch_get_rank"), 2)
def _kll_answer(call: Call, _: Term, asked: Term) -> Term:
    kind, is_rank = call.name.rpartition("_")[2], "rank" in call.name
    point, result = (_KLL_TYPES[kind], t.DOUBLE) if is_rank else (t.DOUBLE, _KLL_TYPES[kind])
    if isinstance(asked.type, t.ArrayType):
        point, result = t.ArrayType(point), t.ArrayType(result, False)
    return computed(library.kll_answer, result, _sketch(call), fixed(call, 1, point), given=(kind, is_rank))


def _lower_key(term: Apply, value: Expression) -> Expression:
    """An empty text or array is not counted."""
    key = _KEY(value, constants=(4 if getattr(term.children[0].type, "elementType", None) is t.INTEGER else 8,))
    if value.shape in (INT, FLOAT):
        return key
    return only_where(n.is_less(0, LIST_LENGTH(value) if value.shape.kind == Kind.LIST else size_in_bytes(value)), key)


def _lower_least(term: Apply, rows: Expression) -> Expression:
    """Python sees only the hashes that stay, and the next."""
    bits, layout = term.options

    def least(items: Expression, keys: Expression) -> Expression:
        return LIST_SLICE(LIST_ASCENDING(items, keys), n.ZERO, n.whole(2**bits + 1))

    if not layout.summary:
        keys = lists.distinct(rows, t.LONG)
        return by_row(theta.of_hashes, BYTES, least(keys, keys), given=(bits,))
    grouped = LIST_GROUP(*[map_items(rows, partial(field, position=position)) for position in (0, 1)])
    keys, values = field(grouped, 0), field(grouped, 1)
    groups = lists.tabulated(LIST_LENGTH(keys), lambda i: Struct((lists.item_of(keys, i), lists.item_of(values, i))))
    return by_row(theta.of_summaries, BYTES, least(groups, keys), given=(bits, layout))


_PAIR = Operation("array", lambda _, *sketches: ListOf(tuple(map(as_optional, sketches))))
_HASHED, _LEAST = Operation("sketch_key", _lower_key), Operation("sketch", _lower_least)


def _bind_theta(call: Call, stem: str, parameters: list[str]) -> Term:
    summary = {"double": "d", "integer": "i"}.get(call.name.rpartition("_")[2], "")
    if len(call.arguments) + len(call.named) < sum(name not in _DEFAULTS for name in parameters):
        raise wrong_count(call, f"{', '.join(parameters)} as")
    call = by_position(call, {name: _DEFAULTS.get(name) for name in parameters})
    mode = (fixed(call, parameters.index("mode"), t.STRING).value or "").lower() if "mode" in parameters else "sum"
    if mode not in theta.MODES:
        raise mismatch(call, "TYPE_CHECK_FAILURE_WITH_HINT", f"has the modes {', '.join(theta.MODES)}, not {mode!r}")
    size_at = parameters.index("lgNomEntries") if "lgNomEntries" in parameters else len(parameters)
    layout, bits = theta.Layout(summary, mode), _bits(call, size_at, 26, "SKETCH_INVALID_LG_NOM_ENTRIES")
    how, _, rest = stem.partition("_")
    if stem == "sketch_agg":
        key = call.arguments[0]
        if not (isinstance(key.type, t.ArrayType) and key.type.elementType in (t.INTEGER, t.LONG)):
            key = expect(call, 0, *_KEY_TYPES) if key.type in (t.BYTE, t.SHORT) else _one_of(call, *_KEY_TYPES)
        key = Apply(_HASHED, (key,), t.LONG, nullable=True)
        rows = (
            gathered(key, expect(call, 1, t.DOUBLE if summary == "d" else t.INTEGER))
            if summary
            else gathered(key, how="union")
        )
        return Apply(_LEAST, (rows,), t.BINARY, options=(bits, layout))
    if how == "sketch":
        is_whole = not summary or (rest == "summary" and summary == "i")
        compute = {"estimate": theta.estimate, "summary": theta.summary, "theta": theta.share}[rest]
        return computed(compute, t.LONG if is_whole else t.DOUBLE, _sketch(call), given=(layout,))
    if rest == "agg":
        return computed(theta.all_combined, t.BINARY, gathered(_sketch(call)), given=(how, layout, bits))
    return computed(
        theta.combined, t.BINARY, _sketch(call), _sketch(call, 1), given=(how, layout, bits, rest == "theta")
    )


def _declare(names: str, signatures: dict[str, str]) -> None:
    for stem, signature in signatures.items():
        parameters = signature.split()
        defaults = [str(_DEFAULTS[name].value) for name in parameters if name in _DEFAULTS]
        display = titled(None, *defaults, first=len(parameters) - len(defaults))
        declared = function(*names.format(stem).split(), display=display, is_aggregate=stem.endswith("agg"))
        declared(partial(_bind_theta, stem=stem, parameters=parameters))


_declare(
    "theta_{0}",
    {
        "sketch_agg": "expr lgNomEntries",
        "sketch_estimate": "expr",
        "union": "first second lgNomEntries",
        "union_agg": "expr lgNomEntries",
        "intersection": "first second",
        "intersection_agg": "expr",
        "difference": "first second",
    },
)
_declare(
    "tuple_{0}_double tuple_{0}_integer",
    {
        "sketch_agg": "key summary lgNomEntries mode",
        "sketch_estimate": "child",
        "sketch_summary": "child mode",
        "sketch_theta": "child",
        "union_agg": "child lgNomEntries mode",
        "intersection_agg": "child mode",
        **dict.fromkeys(("union", "union_theta"), "first second lgNomEntries mode"),
        **dict.fromkeys(("intersection", "intersection_theta"), "first second mode"),
        **dict.fromkeys(("difference", "difference_theta"), "first second"),
    },
)
