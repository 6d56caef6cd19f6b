"""Params from one table. Each line of `table.txt` has a name, a type, a range, a usual default and a description.

A class lists its params, in the order of its constructor's keywords: `name`, `name=default`, `name=first|second` for
choices with the first as default, or `name=|first|second` for choices with none. Those after `/` are not keywords.
"""

from __future__ import annotations

import inspect
import re
import zlib
from ast import literal_eval
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from spark_core.errors import IllegalArgumentException

from . import Param, Params, TypeConverters

TABLE = {
    name: rest
    for line in Path(__file__).with_name("table.txt").read_text().splitlines()
    for name, *rest in (line.split(" ", 4),)
}


class Declaration(NamedTuple):
    default: Any
    choices: tuple[str, ...]
    is_keyword: bool


def capitalized(name: str) -> str:
    return name[0].upper() + name[1:]


def new_param(name: str, choices: tuple[str, ...] = ()) -> Param[Any]:
    kind, _, _, doc = TABLE[name]
    converter = getattr(TypeConverters, kind if kind == "identity" else f"to{kind}")
    return Param(Params._dummy(), name, f"{doc} One of {', '.join(choices)}." if choices else doc, converter)


def getter(name: str) -> Callable[[Params], Any]:
    return lambda self: self.getOrDefault(name)


def _setter(name: str) -> Callable[[Params, Any], Any]:
    return lambda self, value: self._set(**{name: value})


def usual_default(stage: Params, name: str) -> Any:
    if name in ("outputCol", "seed"):
        return f"{stage.uid}__output" if name == "outputCol" else zlib.crc32(type(stage).__name__.encode())
    return literal_eval(TABLE[name][2][1:]) if TABLE[name][2] != "-" else None


def _declarations(text: str) -> dict[str, Declaration]:
    found, is_keyword = {}, True
    for word in text.split():
        name, _, given = word.partition("=")
        if word == "/":
            is_keyword = False
        elif "|" in given:
            choices = re.split(r"\|(?=\w)", given)  # k-means|| has bars of its own
            found[name] = Declaration(choices[0] or None, tuple(dict.fromkeys(filter(None, choices))), is_keyword)
        else:
            default = float(given) if given == "nan" else literal_eval(given) if given else ...
            found[name] = Declaration(default, (), is_keyword)
    return found


def _is_within(value: float, limits: str) -> bool:
    if limits[0] == ">":
        return value >= float(limits[2:]) if limits[1] == "=" else value > float(limits[1:])
    low, high = map(float, limits.split(".."))
    return low <= value <= high


class Values(dict[str, Any]):
    """A stage's values as attributes: None for a param that has none, or that the stage lacks."""

    def __getattr__(self, name: str) -> Any:
        if name not in TABLE:
            raise AttributeError(name)
        return self.get(name)

    def need(self, name: str) -> Any:
        if self.get(name) is None:
            raise IllegalArgumentException(f"{self['uid']} needs a value for {name}.")
        return self[name]


class Declared(Params):
    """`class Tokenizer(Declared, params="inputCol outputCol")`. A model has the params `of` its estimator."""

    _declared: ClassVar[dict[str, Declaration]] = {}

    def __init_subclass__(cls, params: str = "", of: type[Declared] | None = None, without: str = "") -> None:
        super().__init_subclass__()
        if not (params or of):
            return
        inherited = of._declared if of else {}
        own = {name: it._replace(is_keyword=False) for name, it in inherited.items() if name not in without.split()}
        cls._declared = own | _declarations(params)
        keywords = []
        for name, (default, choices, is_keyword) in cls._declared.items():
            setattr(cls, name, new_param(name, choices))
            for method, function in (("get", getter(name)), ("set", _setter(name))):
                if not hasattr(cls, method + capitalized(name)):
                    setattr(cls, method + capitalized(name), function)
            usual = TABLE[name][2][1:] or "None"
            shown = literal_eval(usual) if default is ... else default
            keywords += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=shown)] * is_keyword
        cls.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        for name, (default, _, _) in self._declared.items():
            if (value := usual_default(self, name) if default is ... else default) is not None:
                self._setDefault(**{name: value})
        Declared.setParams(self, **values)

    def setParams(self, **values: Any) -> Self:
        if unknown := [name for name in values if name not in self._declared]:
            raise TypeError(f"{type(self).__name__} got an unexpected keyword argument {unknown[0]!r}.")
        return self._set(**values)

    @property
    def _values(self) -> Values:
        """Checked, and with each choice spelled as it was declared."""
        given = {param.name: value for param, value in self.extractParamMap().items() if value is not None}
        for name in given.keys() & self._declared.keys():
            value, limits, choices = given[name], TABLE[name][1], self._declared[name].choices
            if choices:
                given[name] = next((own for own in choices if own.lower() == value.lower()), None)
            if given[name] is None or (limits != "-" and not _is_within(value, limits)):
                wanted = f"one of {', '.join(choices)}" if choices else limits.replace("..", " to ")
                raise IllegalArgumentException(f"{self.uid} has {value!r} as {name}, which must be {wanted}.")
        return Values(given, uid=self.uid)
