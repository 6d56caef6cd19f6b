"""Values into text: `str`, `repr`, `format`, f-strings and `%`."""

import re
from _string import formatter_field_name_split, formatter_parser  # type: ignore[import-not-found]

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import both, choose, either, negate
from spark_core.expressions.tree import FLOAT, STR, TRUE, Constant, Expression, Undefined

from ..calls import call, call_method, family, get_attribute, operate
from ..declined import Declined
from ..run import Run
from ..sequences import as_contents, fixed, map_items
from ..table import compiles, method, operation
from ..values import Known, NoneType, Parts, Record, Symbol, as_record, describe, known, scalar, type_of
from .lists import items_of
from .numbers import INTEGERS, NUMBERS, as_float, as_int
from .text import concatenate, pad

NO_TEXT = Known("")
FORMAT_SPEC = r"(?s)(?:(.)?([<>=^]))?([-+]?)(0?)([0-9]*)([,_]?)(?:\.([0-9]+))?([sdxXobf%]?)"
PERCENT_FIELD = r"(?s)%(?:\((\w*)\))?([-+0]*)([0-9]*)(\.[0-9]+)?(.?)"


def _text(value: str) -> Expression:
    return scalar(Known(value), STR)


@compiles(str)
def to_text(run: Run, value: Symbol = NO_TEXT, /) -> Symbol:
    if isinstance(value, Parts) and issubclass(value.python_type, Exception):
        run.fail_if(TRUE)  # only CPython knows the message
        return Undefined(STR)
    if type_of(value) in (*NUMBERS, list, dict) or (
        family(type_of(value)) is tuple and _prints_plainly(type_of(value))
    ):
        return call(run, Known(repr), value)
    return value if type_of(value) is str else call_method(run, value, "__str__")


def _prints_plainly(kind: type) -> bool:
    return not any("__str__" in base.__dict__ for base in kind.__mro__[:-1])


@compiles(repr)
def represent(run: Run, value: Symbol, /) -> Symbol:
    kind, record = type_of(value), as_record(value)
    is_named = kind is not tuple and family(kind) is tuple
    if is_named and isinstance(record, Record) and (record.names or kind.__repr__.__module__ == "collections"):
        names = record.names or kind._fields  # type: ignore[attr-defined]
        return _enclose(run, f"{kind.__name__}(", [f"{name}=" for name in names], record.parts, ")")
    return call_method(run, value, "__repr__")


def _enclose(run: Run, opening: str, labels: list[str], values: tuple[Symbol, ...], closing: str) -> Symbol:
    parts = [_text(opening)]
    for position, (label, value) in enumerate(zip(labels, values, strict=True)):
        parts += _text(", " * bool(position) + label), scalar(call(run, Known(repr), value), STR)
    return concatenate(run, [*parts, _text(closing)])


@method(bool, "__repr__")
def represent_bool(run: Run, value: Symbol) -> Symbol:
    return choose(scalar(value), _text("True"), _text("False"))


@method((int, float), "__repr__")
def represent_number(run: Run, value: Symbol) -> Symbol:
    return run.compute(py.NUMBER_TO_STR, scalar(value), constants=("d" if type_of(value) is int else "r",))


@method(str, "__repr__")
def represent_text(run: Run, value: Symbol) -> Symbol:
    text = scalar(value)
    single, double, backslash = (run.compute(f.STR_CONTAINS, text, _text(mark)) for mark in "'\"\\")
    run.fail_if(either(negate(run.compute(py.STR_TESTS["isprintable"], text)), either(backslash, both(single, double))))
    quote = choose(single, _text('"'), _text("'"))
    return concatenate(run, [quote, text, quote])


@method((list, tuple), "__repr__")
def represent_items(run: Run, value: Symbol) -> Symbol:
    items, (opening, closing) = items_of(run, value), "[]" if type_of(value) is list else "()"
    if isinstance(items, tuple):
        return _enclose(run, opening, [""] * len(items), items, ",)" if closing == ")" and len(items) == 1 else closing)
    texts = as_contents(map_items(run, items, lambda item: call(run, Known(repr), item)))
    is_single = scalar(operate(run, "==", f.LIST_LENGTH(items), Known(1)))
    end = choose(is_single, _text(",)"), _text(")")) if closing == ")" else _text(closing)
    return concatenate(run, [_text(opening), scalar(call_method(run, Known(", "), "join", texts)), end])


@method(dict, "__repr__")
def represent_dict(run: Run, value: Symbol) -> Symbol:
    if not isinstance(value, Record):
        raise Declined(f"printing {describe(value)} without fixed keys has no kernel")
    return _enclose(run, "{", [f"{name!r}: " for name in value.names], value.parts, "}")


@compiles(format)
def format_value(run: Run, value: Symbol, spec: Symbol = NO_TEXT, /) -> Symbol:
    if known(spec, "a format") == "":
        return call(run, Known(str), value)
    if type_of(value) in (NoneType, list, tuple, dict):
        run.throw(TypeError)
    return call_method(run, value, "__format__", Known(known(spec, "")))


@method((*NUMBERS, str), "__format__")
def format_scalar(run: Run, value: Symbol, spec: Symbol) -> Symbol:
    kind, written = type_of(value), known(spec, "a format")
    try:
        format(kind(), written)
    except ValueError:
        run.throw(ValueError)
    parsed = re.fullmatch(FORMAT_SPEC, written)
    fill, side, sign, zeros, width, grouping, precision, style = parsed.groups() if parsed else ("",) * 8
    fill, side = fill or zeros or " ", side or ("<" if kind is str else "=" if zeros else ">")
    is_general = kind is float and not style and precision
    if not parsed or is_general or (grouping and (style in tuple("xXob") or (fill, side) == ("0", "="))):
        raise Declined(f"the format {written!r} has no kernel")
    options = "+" if sign == "+" else "", grouping
    if kind is str:
        text = (
            scalar(call_method(run, value, "__getitem__", Known(slice(int(precision))))) if precision else scalar(value)
        )
    elif style in ("f", "%"):
        number = (
            f.FLOAT_MULTIPLY(as_float(run, value), Constant(100.0, FLOAT)) if style == "%" else as_float(run, value)
        )
        text = run.compute(py.NUMBER_TO_STR, number, constants=("f", int(precision or 6), *options))
        text = concatenate(run, [text, _text("%" if style == "%" else "")])
    else:
        number, style = (scalar(value), "r") if kind is float else (as_int(run, value), style or "d")
        text = run.compute(py.NUMBER_TO_STR, number, constants=(style, 0, *options))
    return pad(run, text, Known(int(width)), Known(fill), side) if width else text


@method(str, "format", raw=True)
def format_fields(run: Run, template: Symbol, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    try:
        pieces = list(formatter_parser(known(template, "a format string")))
    except ValueError:
        run.fail()
    parts, numbered, automatic = [], False, 0
    for literal, field, spec, conversion in pieces:
        parts.append(_text(literal))
        if field is None:
            continue
        first, rest = formatter_field_name_split(field)
        numbered |= isinstance(first, int)
        if first == "":
            first, automatic = automatic, automatic + 1
        if "{" in spec or conversion not in (None, "s", "r"):
            raise Declined(f"the field {{{field}}} of a format string has no kernel")
        if (numbered and automatic) or first not in (range(len(arguments)) if isinstance(first, int) else keywords):
            run.fail()
        value = arguments[first] if isinstance(first, int) else keywords[first]
        for is_attribute, name in rest:
            value = (
                get_attribute(run, value, name) if is_attribute else call_method(run, value, "__getitem__", Known(name))
            )
        if conversion:
            value = call(run, Known(str if conversion == "s" else repr), value)
        parts.append(scalar(call(run, Known(format), value, Known(spec)), STR))
    return concatenate(run, parts)


def _percent_field(run: Run, value: Symbol, flags: str, width: str, precision: str, style: str) -> Symbol:
    side = "<" if "-" in flags else "0" if "0" in flags and style not in "sr" else ">"
    if style in "sr":
        text = call(run, Known(str if style == "s" else repr), value)
        return call(run, Known(format), text, Known(f"{side}{width}{precision}" if width or precision else ""))
    if type_of(value) in (str, NoneType) or (style in "xXo" and type_of(value) is float):
        run.throw(TypeError)
    if type_of(value) not in NUMBERS or (precision and style != "f"):
        raise Declined(f"%{precision}{style} of {describe(value)} has no kernel")
    if style != "f" and type_of(value) not in INTEGERS:
        value = call(run, Known(int), value)
    sign = "+" if "+" in flags else ""
    spec = f"{sign}0{width}" if side == "0" else f"{side}{sign}{width}"
    return call(run, Known(format), value, Known(f"{spec}{precision}{'d' if style in 'iu' else style}"))


@operation("%", str, object)
def interpolate(run: Run, sign: str, template: Symbol, given: Symbol) -> Symbol:
    pieces = re.split(PERCENT_FIELD, known(template, "a format string"))
    fields = [pieces[at : at + 6] for at in range(1, len(pieces), 6)]
    values = list(fixed(run, given, "values to format") if issubclass(type_of(given), tuple) else (given,))
    wanted = [field for field in fields if field[0] is None and field[4] != "%"]
    is_named = any(field[0] is not None for field in fields)
    if (is_named and wanted) or (not is_named and len(wanted) != len(values)):
        run.fail()
    parts = [_text(pieces[0])]
    for name, flags, width, precision, style, literal in fields:
        if style == "%" and not (name or flags or width or precision):
            parts.append(_text("%"))
        elif style and style in "srdiufxXo":
            value = values.pop(0) if name is None else call_method(run, given, "__getitem__", Known(name))
            how = flags, width, precision or "", style
            parts.append(scalar(run.cases(lambda one, how=how: _percent_field(run, one, *how), value), STR))
        else:
            raise Declined(f"the format %{style} has no kernel")
        parts.append(_text(literal))
    return concatenate(run, parts)
