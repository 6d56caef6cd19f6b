"""Params: the settings of a stage, with their defaults."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from .converters import TypeConverters

__all__ = ["Param", "Params", "TypeConverters"]
T = TypeVar("T")
ParamMap = dict["Param[Any]", Any]


class Identifiable:
    def __init__(self) -> None:
        self.uid = self._randomUID()

    def __repr__(self) -> str:
        return self.uid

    @classmethod
    def _randomUID(cls) -> str:
        return f"{cls.__name__}_{os.urandom(6).hex()}"


class Param(Generic[T]):
    def __init__(self, parent: Identifiable, name: str, doc: str, typeConverter: Callable[[Any], T] | None = None):  # noqa: ANN204
        if not isinstance(parent, Identifiable):
            raise TypeError(f"A param's parent is a stage or Params._dummy(), not a {type(parent).__name__}.")
        self.parent, self.name, self.doc = parent.uid, str(name), str(doc)
        self.typeConverter = typeConverter or TypeConverters.identity

    def _copy_new_parent(self, parent: Any) -> Self:
        own = copy.copy(self)
        own.parent = parent.uid
        return own

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"

    def __hash__(self) -> int:
        return hash((self.parent, self.name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Param) and (self.parent, self.name) == (other.parent, other.name)


class Params(Identifiable):
    """Each instance has its own copy of its class's params."""

    def __init__(self) -> None:
        super().__init__()
        self._paramMap: ParamMap = {}
        self._defaultParamMap: ParamMap = {}
        declared = {name: own for base in type(self).__mro__[::-1] for name, own in vars(base).items()}
        vars(self).update({name: own._copy_new_parent(self) for name, own in declared.items() if type(own) is Param})

    @staticmethod
    def _dummy() -> Params:
        dummy = Params()
        dummy.uid = "undefined"
        return dummy

    @property
    def params(self) -> list[Param[Any]]:
        return sorted([own for own in vars(self).values() if isinstance(own, Param)], key=lambda own: own.name)

    def hasParam(self, paramName: str) -> bool:
        if not isinstance(paramName, str):
            raise TypeError(f"A param's name is a string, not a {type(paramName).__name__}.")
        return isinstance(vars(self).get(paramName), Param)

    def getParam(self, paramName: str) -> Param[Any]:
        if not isinstance(found := getattr(self, paramName), Param):
            raise ValueError(f"{self.uid} has no param {paramName}.")
        return found

    def _resolveParam(self, param: str | Param[Any]) -> Param[Any]:
        if isinstance(param, str):
            return self.getParam(param)
        if not isinstance(param, Param):
            raise TypeError(f"{param!r} is neither a param nor a param's name.")
        if not self._testOwnParam(param.parent, param.name):
            raise ValueError(f"{param!r} is not a param of {self.uid}.")
        return param

    def _testOwnParam(self, param_parent: str, param_name: str) -> bool:
        return param_parent == self.uid and self.hasParam(param_name)

    def isSet(self, param: str | Param[Any]) -> bool:
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param[Any]) -> bool:
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param[Any]) -> bool:
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: str | Param[Any]) -> Any:
        param = self._resolveParam(param)
        return (self._paramMap if param in self._paramMap else self._defaultParamMap)[param]

    def explainParam(self, param: str | Param[Any]) -> str:
        param = self._resolveParam(param)
        maps = {"default": self._defaultParamMap, "current": self._paramMap}
        values = ", ".join(f"{title}: {own[param]}" for title, own in maps.items() if param in own)
        return f"{param.name}: {param.doc} ({values or 'undefined'})"

    def explainParams(self) -> str:
        return "\n".join(map(self.explainParam, self.params))

    def extractParamMap(self, extra: ParamMap | None = None) -> ParamMap:
        return self._defaultParamMap | self._paramMap | (extra or {})

    def copy(self, extra: ParamMap | None = None) -> Self:
        """With the same uid, and those of the `extra` values that are for its own params."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _paramMap={}, _defaultParamMap={})
        return self._copyValues(twin, extra)

    def set(self, param: Param[Any], value: Any) -> None:
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param[Any]) -> None:
        self._paramMap.pop(self._resolveParam(param), None)

    def _put(self, into: ParamMap, values: dict[str, Any]) -> Self:
        for name, value in values.items():
            param = self.getParam(name)
            try:
                into[param] = None if value is None else param.typeConverter(value)
            except TypeError as error:
                raise TypeError(f'The param "{name}" cannot take that. {error}') from None
        return self

    def _set(self, **kwargs: Any) -> Self:
        return self._put(self._paramMap, kwargs)

    def _setDefault(self, **kwargs: Any) -> Self:
        return self._put(self._defaultParamMap, kwargs)

    def _copyValues(self, to: Any, extra: ParamMap | None = None) -> Any:
        if not isinstance(extra or {}, dict) or not all(isinstance(own, Param) for own in extra or {}):
            raise TypeError(f"Extra values are a dict from params to values, not {extra!r:.200}.")
        given = self._paramMap | (extra or {})
        for param in (own for own in self.params if to.hasParam(own.name)):
            if param in self._defaultParamMap:
                to._defaultParamMap[to.getParam(param.name)] = self._defaultParamMap[param]
            if param in given:
                to._set(**{param.name: given[param]})
        return to

    def _resetUid(self, newUid: Any) -> Self:
        self.uid = str(newUid)
        moved = {own: own._copy_new_parent(self) for own in self.params}
        vars(self).update({own.name: own for own in moved.values()})
        self._paramMap = {moved[own]: value for own, value in self._paramMap.items()}
        self._defaultParamMap = {moved[own]: value for own, value in self._defaultParamMap.items()}
        return self
