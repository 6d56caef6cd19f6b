"""Strings to bytes and back."""

import codecs
import re

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import negate, relabel
from spark_core.expressions.tree import BYTES, STR, Expression, Relabel

from ..calls import call
from ..declined import Declined
from ..run import Run
from ..table import method
from ..values import Known, Symbol, known, scalar

UTF8, STRICT = Known("utf-8"), Known("strict")
REPLACEMENTS = {"ignore": "", "replace": "?"}


def _is_ascii(encoding: Symbol) -> bool:
    name = known(encoding, "an encoding")
    try:
        return {"ascii": True, "utf-8": False}[codecs.lookup(name).name]
    except (LookupError, TypeError):
        raise Declined(f"the encoding {name!r} has no kernel") from None


def _require_ascii(run: Run, text: Expression) -> None:
    run.fail_if(negate(run.compute(py.STR_TESTS["isascii"], text)))


def _narrowed(text: str, replacement: str) -> str:
    return text if text.isascii() else re.sub(r"[^\x00-\x7f]", replacement, text)


@method(str, "encode")
def encode(run: Run, text: Symbol, /, encoding: Symbol = UTF8, errors: Symbol = STRICT) -> Symbol:
    handling = known(errors, "the handling of errors")
    if handling != "strict" and handling not in REPLACEMENTS:
        raise Declined(f"errors={handling!r} has no kernel")
    if _is_ascii(encoding) and handling == "strict":
        run.raise_if(negate(run.compute(py.STR_TESTS["isascii"], scalar(text))), UnicodeEncodeError)
    elif _is_ascii(encoding):
        text = call(run, Known(_narrowed), text, Known(REPLACEMENTS[handling]))
    return Relabel(scalar(text), BYTES)


@method(bytes, "decode")
def decode(run: Run, data: Symbol, /, encoding: Symbol = UTF8, errors: Symbol = STRICT) -> Symbol:
    if not (isinstance(data, Relabel) and data.value.shape is STR and type(known(errors, "`errors`")) is str):
        raise Declined("decoding bytes that it has not just encoded has no kernel")
    if _is_ascii(encoding):
        _require_ascii(run, data.value)
    return data.value


method(bytes, "__len__")(lambda run, data: f.STR_SIZE(relabel(scalar(data), STR)))
