"""Dicts: those with fixed keys, captured ones of any size, and the methods of those in `tables`."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from spark_core.expressions.tree import TRUE, Constant

from ..calls import call, contents_of, truth
from ..declined import Declined
from ..deferred import OpenDict
from ..run import Run
from ..sequences import Sequence, as_column, as_contents, consume, length_of, map_items, unpack
from ..table import compiles, method, operation
from ..values import MAX_UNROLLED, NONE, Known, Parts, Record, Ref, Symbol, as_record, describe, known, type_of
from .comparisons import same
from .lists import change, has_item
from .lookups import find, is_among, value_at
from .tables import Filling, Table, prepare

MAPPINGS = (dict, Counter, OrderedDict, defaultdict)
VIEWS: dict[str, type] = {name: type(getattr({}, name)()) for name in ("keys", "values", "items")}


def fields_of(mapping: Symbol) -> dict[Any, Symbol]:
    if isinstance(mapping, OpenDict):
        return mapping.fields()
    mapping = as_record(mapping)
    if not isinstance(mapping, Record) or mapping.python_type is not dict:
        raise Declined(f"it needs a dict with fixed keys, and has {describe(mapping)}")
    return dict(zip(mapping.names, mapping.parts, strict=True))


def from_fields(fields: dict[Any, Symbol]) -> Record:
    return Record(dict, tuple(fields.values()), tuple(fields))


def as_table(run: Run, mapping: Symbol) -> Table:
    if isinstance(mapping, Table):
        return mapping
    if isinstance(mapping, OpenDict):
        raise Declined("it gives this dict keys that are not the same in every row")
    fields = fields_of(mapping)
    return Table(run, dict, as_column(run, tuple(map(Known, fields))), as_column(run, tuple(fields.values())))


def _filling(run: Run, mapping: Symbol) -> Filling | None:
    contents = run.read(mapping) if isinstance(mapping, Ref) else None
    return contents if isinstance(contents, Filling) else None


def _is_constant(key: Symbol) -> bool:
    return isinstance(key, Known | Constant) or (
        type_of(key) is tuple and isinstance(key, Record) and all(map(_is_constant, key.parts))
    )


def _key(key: Symbol) -> Any:
    value = known(key, "a key of a dict that it makes")
    if not isinstance(value, str | int | float | tuple | None):
        raise Declined(f"it uses {describe(key)} as a key")
    return value


def look_up(run: Run, mapping: Symbol, key: Symbol, otherwise: Callable[[], Symbol]) -> Symbol:
    if isinstance(mapping, OpenDict):
        return mapping.look_up(key, otherwise)
    if isinstance(mapping, Record) and all(isinstance(part, Known) for part in mapping.parts) and not _is_constant(key):
        fields = {name: known(part, "") for name, part in fields_of(mapping).items()}
        mapping = Known(fields) if len(set(map(type, fields.values()))) == 1 else mapping
    if isinstance(mapping, Known):
        real = mapping.value
        if _is_constant(key):
            return run.capture(real[_key(key)]) if _key(key) in real else otherwise()
        if len(real) > MAX_UNROLLED or len(set(map(type, real.values())) - {type(None)}) < 2 or type(real) is not dict:
            found, number, positions = find(run, real, key)
            return run.branch(found, lambda: value_at(run, real, number, positions), otherwise)
    fields = fields_of(mapping)
    if _is_constant(key):
        return fields[_key(key)] if _key(key) in fields else otherwise()
    _require_hashable(key)
    options = [(same(run, Known(name), key), (lambda found=value: found)) for name, value in fields.items()]
    return run.select([*options, (TRUE, otherwise)])


def _require_hashable(key: Symbol) -> None:
    if type_of(key) in (list, dict, set):
        raise Declined(f"it uses {describe(key)} as a key")


@method((dict, OrderedDict), "__getitem__", raw=True)
def get_item(run: Run, mapping: Symbol, key: Symbol) -> Symbol:
    if filling := _filling(run, mapping):
        return filling.old_value(key, None, inserts=True)
    return run.cases(lambda d, wanted: look_up(run, d, wanted, lambda: run.throw(KeyError)), mapping, key)


@method(Counter, "__getitem__", raw=True)
def get_count(run: Run, mapping: Symbol, key: Symbol) -> Symbol:
    return get(run, mapping, key, Known(0))


@method(defaultdict, "__getitem__", raw=True)
def get_or_make(run: Run, mapping: Symbol, key: Symbol) -> Symbol:
    contents = run.read(mapping if isinstance(mapping, Ref) else run.changeable(mapping))
    if isinstance(contents, Filling):
        return contents.old_value(key, call(run, contents.table.factory), inserts=True)
    if isinstance(contents, Table) and contents.is_empty:
        prepare(run, mapping, partial(as_table, run))
        raise Declined("it fills a defaultdict outside a loop over a row's items")
    return run.cases(lambda d, wanted: look_up(run, d, wanted, run.fail), mapping, key)


@method(MAPPINGS, "get", raw=True)
def get(run: Run, mapping: Symbol, key: Symbol, default: Symbol = NONE, /) -> Symbol:
    if filling := _filling(run, mapping):
        return filling.old_value(key, default, inserts=False)
    return run.cases(lambda contents, wanted: look_up(run, contents, wanted, lambda: default), mapping, key)


@method(MAPPINGS, "__contains__")
def contains(run: Run, mapping: Symbol, key: Symbol) -> Symbol:
    _require_hashable(key)
    if isinstance(mapping, OpenDict):
        return mapping.contains(key)
    if isinstance(mapping, Known):
        return is_among(run, mapping.value, key)
    if _is_constant(key):
        return Known(_key(key) in fields_of(mapping))
    return has_item(run, tuple(map(Known, fields_of(mapping))), key)


@method(MAPPINGS, "__len__")
def length(run: Run, mapping: Symbol) -> Symbol:
    if isinstance(mapping, OpenDict):
        return length_of(mapping.view("keys" if isinstance(mapping, Table) else "items"))
    return Known(len(mapping.value if isinstance(mapping, Known) else fields_of(mapping)))


@method(dict, "__bool__")
def is_filled(run: Run, mapping: Symbol) -> Symbol:
    return mapping.is_filled() if isinstance(mapping, OpenDict) else truth(run, length(run, mapping))


def _view_items(run: Run, mapping: Symbol, name: str) -> Symbol:
    if isinstance(mapping, OpenDict):
        return as_contents(mapping.view(name))
    if isinstance(mapping, Known):
        key = id(mapping.value), name
        return Known(run.cache.setdefault(key, (list(getattr(mapping.value, name)()), mapping))[0])
    fields = fields_of(mapping)
    keys, values = tuple(map(Known, fields)), tuple(fields.values())
    pairs = tuple(Record(tuple, pair) for pair in zip(keys, values, strict=True))
    return Record(tuple, keys if name == "keys" else values if name == "values" else pairs)


for _name, _view in VIEWS.items():
    method(MAPPINGS, _name, raw=True)(lambda run, mapping, *, _v=_view: Parts(_v, mapping))
    method(_view, "__iter__")(
        lambda run, view, *, _n=_name: run.cases(lambda d: _view_items(run, d, _n), view.parts[0])
    )
    method(_view, "__len__")(lambda run, view: call(run, Known(len), view.parts[0]))
    method(_view, "__contains__")(
        lambda run, view, item, *, _n=_name: (
            run.cases(lambda d: contains(run, d, item), view.parts[0])
            if _n == "keys"
            else consume(run, view, lambda items: has_item(run, items, item))
        )
    )
method(MAPPINGS, "__iter__")(lambda run, mapping: _view_items(run, mapping, "keys"))


def _entries(run: Run, source: Symbol) -> Symbol:
    """A mapping, or pairs, as the contents of a dict."""

    def copied(contents: Symbol) -> Symbol:
        return Table(run, dict, *contents.parts) if isinstance(contents, Table) else from_fields(fields_of(contents))

    def paired(items: Sequence) -> Symbol:
        pairs: Any = map_items(run, items, lambda pair: unpack(run, pair, 2))
        if isinstance(pairs, tuple) and all(_is_constant(pair.parts[0]) for pair in pairs):
            return from_fields({_key(pair.parts[0]): pair.parts[1] for pair in pairs})
        return Table(run, dict).updated(as_column(run, pairs))

    return run.cases(copied, source) if type_of(source) in MAPPINGS else consume(run, source, paired)


def _united(run: Run, a: Symbol, b: Symbol) -> Symbol:
    if isinstance(b, Table) and isinstance(a, Record) and not a.parts:
        return b
    if isinstance(a, Table) or isinstance(b, Table):
        return as_table(run, a).updated(as_table(run, b).view("items"))
    return from_fields(fields_of(a) | fields_of(b))


@method(dict, "update", raw=True)
def update(run: Run, target: Symbol, source: Symbol | None = None, /, **more: Symbol) -> Symbol:
    entries = from_fields({}) if source is None else run.cases(lambda one: _entries(run, one), source, read=False)
    for added in (entries, from_fields(more)) if more else (entries,):
        change(run, target, partial(_united, run), added)
    return NONE


@method(dict, "merge keywords", raw=True)
def merge_keywords(run: Run, target: Symbol, source: Symbol) -> Symbol:
    new = fields_of(contents_of(run, source))
    if new.keys() & fields_of(contents_of(run, target)).keys() or not all(type(name) is str for name in new):
        run.throw(TypeError)
    return update(run, target, source)


@compiles(dict, raw=True)
@method(dict, "copy", raw=True)
def to_dict(run: Run, source: Symbol | None = None, /, **more: Symbol) -> Symbol:
    target = run.new(from_fields({}))
    update(run, target, source, **more)
    return target


@operation("|", dict, dict)
def unite(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    return run.new(_united(run, a, b))


@method(MAPPINGS, "__setitem__", raw=True)
def set_item(run: Run, target: Symbol, key: Symbol, value: Symbol) -> Symbol:
    def assign(old: Symbol, name: Symbol) -> Symbol:
        if isinstance(old, Table) or not _is_constant(name):
            prepare(run, target, partial(as_table, run))
            old = as_table(run, old)
        if isinstance(old, OpenDict):
            return old.assigned(name, value)
        return from_fields(fields_of(old) | {_key(name): value})

    if filling := _filling(run, run.changeable(target)):
        return run.cases(lambda one: filling.assign(key, one), value, read=False)
    return change(run, target, assign, key)


@method(dict, "pop", "__delitem__", raw=True)
def pop(run: Run, target: Symbol, key: Symbol, default: Symbol | None = None, /) -> Symbol:
    name = _key(run.narrow(key))
    value = run.cases(lambda old: look_up(run, old, Known(name), lambda: default or run.throw(KeyError)), target)
    change(run, target, lambda old: from_fields({k: v for k, v in fields_of(old).items() if k != name}))
    return value


@method(MAPPINGS, "setdefault", raw=True)
def set_default(run: Run, target: Symbol, key: Symbol, default: Symbol = NONE, /) -> Symbol:
    if filling := _filling(run, run.changeable(target)):
        return filling.old_value(key, default, inserts=True)
    value = get(run, target, key, default)
    set_item(run, target, key, value)
    return value
