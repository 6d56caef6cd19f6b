"""`json.loads`. A document stays text, and a member becomes a value, of a type seen in a sample, when it is read."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from spark_core._kernels import jsontext
from spark_core._kernels.jsontext import Type
from spark_core.columnar import Shape, list_of, struct_of
from spark_core.expressions import Function
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import field, integer, negate, relabel
from spark_core.expressions.tree import BOOL, STR, TRUE, Constant, Expression, ListOf

from ..declined import Declined
from ..deferred import OpenDict, deferred_shape
from ..run import Run
from ..samples import MAX_TEXTS, texts_of
from ..sequences import as_column, as_contents, item_at, map_items
from ..table import compiles
from ..values import NO, NONE, YES, Choice, Known, NoneType, Record, Symbol, describe, known, scalar, type_of
from . import dumping  # noqa: F401  (the rest of `json`)

# Below this share of the sample, the rows that would fail cost more than the others gain.
MIN_SHARE_WITH_SAME_KEYS = 0.8
MAX_FIELDS = 200
TYPES: dict[type, tuple[Type, ...]] = {
    NoneType: (Type.NULL_VALUE,), bool: (Type.BOOLEAN,), int: (Type.INTEGER,), float: (Type.REAL,),
    str: (Type.STRING,), list: (Type.ARRAY,), dict: (Type.OBJECT, Type.EMPTY_OBJECT),
}  # fmt: skip


class Place:
    """Where values lie in documents, what the sample has there, and which of their members are read.

    One pass picks out all members below a root. The items of arrays and the values of any key are roots of their own.
    """

    def __init__(self, values: list[Any], path: tuple[str, ...] = (), root: Place | None = None) -> None:
        self.values, self.path, self.root = values, path, root or self
        self.types = Counter(map(type, values))
        self.members: dict[str, Place] = {}

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        return [value for value in self.values if type(value) is dict]

    @cached_property
    def items(self) -> Place:
        items = [item for value in self.values if type(value) is list for item in value]
        return Place(items[:: 1 + len(items) // (4 * MAX_TEXTS)])

    @cached_property
    def any_member(self) -> Place:
        return Place([member for value in self.objects for member in value.values()])

    def member(self, key: str) -> Place:
        if key not in self.members:
            self.members[key] = Place([o[key] for o in self.objects if key in o], (*self.path, key), self.root)
        return self.members[key]

    def wanted(self) -> dict[str, Any]:
        return {key: member.wanted() for key, member in self.members.items()}

    def depth_first(self) -> Iterator[Place]:
        yield self
        for member in self.members.values():
            yield from member.depth_first()


# Kernels are prepared once the whole chain has been compiled, so by then a place knows all that is read.
PARSE = Function("json.parse", (STR,), f.STRS, lambda root: jsontext.Parse(root.wanted()), raises=json.JSONDecodeError)
PICK = Function("json.pick", (f.STRS,), STR, lambda at: jsontext.pick([*at.root.depth_first()].index(at)), cheap=True)
HAS_TYPE = Function("json.has_type", (STR,), BOOL, jsontext.has_type, cheap=True)
STRING = Function("json.string", (STR,), STR, jsontext.KERNELS["json.string"], may_fail=True)
ELEMENTS = Function("json.elements", (STR,), f.STRS, jsontext.KERNELS["json.elements"])
ENTRIES = Function(
    "json.entries", (STR,), list_of(struct_of((STR, STR))), jsontext.KERNELS["json.entries"], may_fail=True
)


def _is(fragment: Expression, *types: Type) -> Expression:
    return HAS_TYPE(fragment, constants=types)


def _value(run: Run, place: Place, fragment: Expression, picked: Expression | None = None) -> Symbol:
    """`picked` are the fragments of the place's root, if it has been parsed. A list cannot be changed."""

    def read(kind: type) -> Symbol:
        if kind is dict:
            return Document(run, place, picked or run.record(PARSE(fragment, constants=(place,))))
        if kind is list:
            ref = run.new(as_contents(_values(run, place.items, run.compute(ELEMENTS, fragment))))
            run.state.sealed |= {ref}
            return ref
        if kind is bool:
            return f.EQUAL(fragment, Constant("true", STR))
        if kind is NoneType:
            return NONE
        return run.record({str: STRING, int: py.STR_TO_INT, float: py.STR_TO_FLOAT}[kind](fragment))

    kinds = [kind for kind, _ in place.types.most_common()]
    run.fail_if(negate(_is(fragment, *[code for kind in kinds for code in TYPES[kind]])))
    if len(kinds) < 2:
        return read(kinds[0]) if kinds else NONE
    value = run.select([(_is(fragment, *TYPES[kind]), (lambda k=kind: read(k))) for kind in kinds])
    if not isinstance(value, Choice):
        return value
    usual = kinds[kinds[0] is NoneType]
    return Choice(tuple([one._replace(is_fallback=type_of(one.value) is not usual) for one in value.alternatives]))


def _deferred(run: Run, place: Place) -> Shape:
    if (place, Place) not in run.cache:
        run.cache[place, Place] = deferred_shape(run, (STR,), lambda item: _value(run, place, field(item, 0)))
    return run.cache[place, Place]


def _values(run: Run, place: Place, fragments: Expression) -> Expression:
    if len(place.types) == 1 and not place.types.keys() & {dict, list}:
        return as_column(run, map_items(run, fragments, lambda fragment: _value(run, place, scalar(fragment))))
    return relabel(fragments, list_of(_deferred(run, place)))


def _text_key(key: Symbol) -> str | None:
    """A key that is the same in every row."""
    if type_of(key) not in (str, int, float, bool, NoneType):
        raise Declined(f"looking up {describe(key)} in a JSON object has no kernel")
    if type_of(key) is not str or not isinstance(key, Known | Constant):
        return None
    scalar(key, STR)  # declines what UTF-8 cannot hold
    return known(key, "a key")


class Document(OpenDict):
    """A JSON object. Its parts: the fragments picked from its root, then the values assigned to `names`."""

    def __init__(self, run: Run, place: Place, picked: Expression) -> None:
        self.run, self.place, self.parts = run, place, (picked,)
        self.names: tuple[str, ...] = ()

    def key(self) -> Hashable:
        return Document, self.place, self.names

    def fragment(self, place: Place) -> Expression:
        return PICK(self.parts[0], constants=(place,))

    def changes(self) -> dict[str, Symbol]:
        return dict(zip(self.names, self.parts[1:], strict=True))

    def entries(self) -> Expression:
        return self.run.compute(ENTRIES, self.fragment(self.place))

    def column(self, position: int, key: Expression | None = None) -> Expression:
        """The parsed object's keys or fragments; with `key`, only its own."""

        def pick(entry: Any) -> Expression:
            if key is not None:
                self.run.keep(f.EQUAL(entry.parts[0], key))
            return ListOf((entry.parts[position],))

        return self.run.flat_map(self.entries(), pick)

    def require_unchanged(self) -> None:
        if self.names:
            raise Declined("it goes through the keys of a JSON object that it has changed")

    def look_up(self, key: Symbol, otherwise: Callable[[], Symbol]) -> Symbol:
        run, name = self.run, _text_key(key)
        if type_of(key) is not str:
            return otherwise()
        if name is None:
            self.require_unchanged()
            found = self.column(1, scalar(key))
            return run.branch(
                f.EQUAL(f.LIST_LENGTH(found), integer(0)),
                otherwise,
                lambda: _value(run, self.place.any_member, scalar(item_at(run, found, integer(0)))),
            )
        if name in self.names:
            return self.changes()[name]
        place = self.place.member(name)
        fragment = self.fragment(place)
        is_missing = _is(fragment, Type.MISSING)
        if len(place.values) == len(self.place.objects):
            return _value(run, place, fragment, self.parts[0])
        return run.branch(
            is_missing, otherwise, lambda: _value(run, place, fragment, self.parts[0]) if place.values else run.fail()
        )

    def contains(self, key: Symbol) -> Symbol:
        name = _text_key(key)
        if type_of(key) is not str or name in self.names:
            return YES if name in self.names else NO
        if name is not None:
            return negate(_is(self.fragment(self.place.member(name)), Type.MISSING))
        self.require_unchanged()
        return negate(f.EQUAL(f.LIST_LENGTH(self.column(0, scalar(key))), integer(0)))

    def is_filled(self) -> Symbol:
        return TRUE if self.names else _is(self.fragment(self.place), Type.OBJECT)

    def view(self, name: str) -> Expression:
        self.require_unchanged()
        if name == "items":
            return relabel(self.entries(), list_of(struct_of((STR, _deferred(self.run, self.place.any_member)))))
        return self.column(0) if name == "keys" else _values(self.run, self.place.any_member, self.column(1))

    def assigned(self, key: Symbol, value: Symbol) -> Symbol:
        name = _text_key(key)
        if name is None:
            raise Declined("it assigns to a key of a JSON object that is not a constant string")
        changes = self.changes() | {name: value}
        changed = self.with_parts((self.parts[0], *changes.values()))
        changed.names = tuple(changes)
        return changed

    def fields(self) -> dict[str, Symbol]:
        run, objects, changes = self.run, self.place.objects, self.changes()
        ((keys, count),) = Counter(map(tuple, objects)).most_common(1)
        joined = "\0".join(keys)
        if count < MIN_SHARE_WITH_SAME_KEYS * len(objects) or joined.count("\0") > max(len(keys) - 1, 0):
            raise Declined("it needs all of a JSON object whose keys differ between rows")
        if len(keys) > MAX_FIELDS:
            raise Declined(f"it needs all of a JSON object of more than {MAX_FIELDS} keys")
        own = self.column(0)
        run.fail_if(negate(f.EQUAL(f.LIST_LENGTH(own), integer(len(keys)))))
        run.fail_if(negate(f.EQUAL(run.compute(f.STR_JOIN, Constant("\0", STR), own), scalar(Known(joined), STR))))
        places = {key: self.place.member(key) for key in keys}
        read = {k: changes.get(k) or _value(run, at, self.fragment(at), self.parts[0]) for k, at in places.items()}
        return read | changes

    def settle(self, run: Run) -> Symbol:
        fields = self.fields()
        return Record(dict, tuple(fields.values()), tuple(fields))


@compiles(json.loads, fold=False)
def loads(run: Run, s: Symbol) -> Symbol:
    if type_of(s) in (NoneType, bool, int, float, tuple, list, dict):
        run.throw(TypeError)
    text = scalar(s, STR)
    texts = texts_of(run, text, "`json.loads`")
    if texts not in run.cache:
        values = []
        for document in texts:
            with suppress(ValueError, RecursionError):
                values.append(json.loads(document))
        run.cache[texts] = Place(values)
    root = run.cache[texts]
    picked = run.compute(PARSE, text, constants=(root,))
    if not root.values:
        run.fail()
    value = _value(run, root, PICK(picked, constants=(root,)), picked)
    return run.cases(lambda one: run.new(one) if isinstance(one, Document) else one, value, read=False)
