"""Plans as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from spark_core.columnar import optional
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import IllegalArgumentException
from spark_core.errors.depth import deep_recursion

from . import plans as p
from .logic import as_key
from .physical.joins import broadcast_limit, first_side
from .physical.ordering import as_top
from .physical.scans import pushable
from .queries import Query
from .terms import SEPARATE, Apply, Attribute, Term

MODES = ("simple", "extended", "codegen", "cost", "formatted")
_LONGEST_LINE = 2000
_JOIN_KINDS = {
    "inner": "Inner",
    "left": "LeftOuter",
    "full": "FullOuter",
    "semi": "LeftSemi",
    "anti": "LeftAnti",
    "any": "LeftAny",
    "single": "LeftSingle",
}


class Line(NamedTuple):
    name: str
    details: str
    children: Sequence[Line] = ()


def _listed(items: Iterable[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


def _defined(values: dict[Attribute, Term]) -> str:
    return _listed(own if own is term else f"{term} AS {own}" for own, term in values.items())


def _details(plan: p.Plan) -> str:
    match plan:
        case p.Scan():
            return f"{plan.table.label} {_listed(plan.columns)}"
        case p.FromLineage():
            return f"{plan.lineage.label} {_listed(plan.columns)}"
        case p.Join():
            return f"{_JOIN_KINDS[plan.kind]}, {_listed(plan.conditions)}"
        case p.Aggregate():
            return (
                f"keys={_defined(plan.keys)}, folds={_defined(dict(plan.folds))}"
                + f", sets={len(plan.sets or ())}" * bool(plan.sets)
            )
        case p.Union() | p.Previous():
            return _listed(plan.columns)
        case p.MapBatches() | p.MapGroups():
            return f"{plan.function.label} {_listed(plan.columns)}"
        case p.Generate():
            return f"{plan.items} AS {_listed(plan.outputs)}" + ", outer" * plan.is_outer
        case p.Limit():
            return f"{plan.count}" + f", offset={plan.offset}" * bool(plan.offset)
        case p.Sort():
            return _listed(plan.keys) + ", within partitions" * (not plan.is_global)
    shown = [own for name, own in plan.own() if name not in ("body", "observer") and own not in (None, ())]
    return ", ".join(
        _defined(own) if isinstance(own, dict) else _listed(own) if isinstance(own, tuple) else str(own)
        for own in shown
    )


class _Printer:
    """Shows a node that several others read in full once."""

    def __init__(self, query: Query) -> None:
        self._query, self._seen = query, set[p.Plan]()

    def _below(self, plan: p.Plan, show: Callable[[p.Plan], Line]) -> list[Line]:
        is_new = plan not in self._seen and not (isinstance(plan, p.Shared) and plan.body in self._seen)
        self._seen.add(plan)
        return (
            [show(own) for own in p.inputs_of(plan)] if is_new or not p.inputs_of(plan) else [Line("...", "as above")]
        )

    def logical(self, plan: p.Plan) -> Line:
        return Line(type(plan).__name__, _details(plan), self._below(plan, self.logical))

    def with_costs(self, plan: p.Plan) -> Line:
        estimator = self._query.estimator
        size, rows = estimator.nbytes(plan, plan.provides), estimator.rows(plan)
        cost = f", Statistics(sizeInBytes={size:,.0f} B, rowCount={rows:,.0f})"
        return Line(type(plan).__name__, _details(plan) + cost, self._below(plan, self.with_costs))

    def physical(self, plan: p.Plan) -> Line:
        if isinstance(plan, p.Limit) and (sort := as_top(plan)):
            return Line("TakeOrdered", f"{_details(plan)}, {_details(sort)}", [self.physical(sort.child)])
        if (
            isinstance(plan, p.Filter)
            and isinstance(plan.child, p.Scan)
            and (pushed := pushable(plan.child, plan.conditions))
        ):
            scan = Line("Scan", f"{_details(plan.child)}, PushedFilters: {_listed(pushed)}")
            rest = [own for own in plan.conditions if own not in pushed]
            return Line("Filter", _listed(rest), [scan]) if rest else scan
        details, below = _details(plan), self._below(plan, self.physical)
        match plan:
            case p.Join():
                return self._join(plan, below)
            case p.Aggregate():
                partial = Line("HashAggregate", f"partial, {details}", below)
                return Line("HashAggregate", f"final, keys={_listed(plan.keys)}", [_exchange(list(plan.keys), partial)])
            case p.Windows():
                window = next(iter(plan.functions.values())).window
                return Line("Window", details, [_exchange(window.partition if window else (), below[0])])
            case p.Sort(is_global=True):
                return Line("Sort", details, [Line("Exchange", f"rangepartitioning({details})", below)])
            case p.Repartition():
                return Line("Coalesce" if plan.how == "coalesce" else "Exchange", details, below)
            case p.Hinted():
                return below[0]
        return Line("Project" if isinstance(plan, p.Extend) else type(plan).__name__, details, below)

    def _join(self, plan: p.Join, sides: list[Line]) -> Line:
        query, keys = (
            self._query,
            [key for own in plan.conditions if (key := as_key(own, plan.left.provides, plan.right.provides))],
        )
        first = first_side(plan, ((), ()), query.estimator)
        sizes = [query.estimator.nbytes(side, side.provides) for side in plan.children]
        fitting = [at for at in (first, 1 - first) if sizes[at] <= broadcast_limit(plan, at, query.stages)]
        expected = ("Broadcast", fitting[0] if fitting else 1) if fitting or not keys else ("Shuffled", 1)
        strategy, held = query.decisions.get(plan, expected)
        if strategy == "Broadcast":
            sides = [Line("BroadcastExchange", "", [own]) if at == held else own for at, own in enumerate(sides)]
        else:
            sides = [_exchange([key[at] for key in keys], own) for at, own in enumerate(sides)]
        name = (
            "BroadcastNestedLoopJoin"
            if not keys
            else "BroadcastHashJoin"
            if strategy == "Broadcast"
            else "ShuffledHashJoin"
        )
        return Line(
            name, f"{_details(plan)}, Build{('Left', 'Right')[held]}" + ", skew=true" * (strategy == "Skewed"), sides
        )


def _exchange(keys: Sequence[object], child: Line) -> Line:
    return Line("Exchange", f"hashpartitioning({', '.join(map(str, keys))})" if keys else "SinglePartition", [child])


def _tree(line: Line, show: Callable[[Line], str], first: str = "", rest: str = "") -> Iterator[str]:
    waiting = [(line, first, rest)]
    while waiting:
        line, first, rest = waiting.pop()
        yield (first + show(line)).rstrip()
        for position, child in reversed(list(enumerate(line.children, 1))):
            is_last = position == len(line.children)
            waiting.append((child, rest + ("+- " if is_last else ":- "), rest + ("   " if is_last else ":  ")))


def _plain(line: Line) -> str:
    return f"{line.name} {line.details[:_LONGEST_LINE]}{'...' * (len(line.details) > _LONGEST_LINE)}"


def _formatted(root: Line) -> list[str]:
    """The tree has only names and numbers, and the details follow."""
    notes: list[str] = []

    def numbered(line: Line) -> Line:
        children = [numbered(child) for child in line.children]
        notes.append(f"\n({len(notes) + 1}) {line.name}\n{line.details}".rstrip())
        return Line(line.name, f"({len(notes)})", children)

    return [*_tree(numbered(root), _plain), "", *notes]


def _python_functions(query: Query) -> list[str]:
    lines = []
    for term in (
        own
        for node in p.nodes_of(query.plan)
        for whole in node.terms
        if whole.traits & SEPARATE
        for own in whole.walk()
    ):
        if type(term) is Apply and term.operation.traits & SEPARATE:
            shapes = [optional(shape_for(own.type)) if own.nullable else shape_for(own.type) for own in term.children]
            lines.append(term.operation.lower(term, *shapes).describe(query.stages.context._settings))
    return [line for line in dict.fromkeys(lines) if line]


def explain(query: Query, mode: str = "simple") -> str:
    """Joins are shown as they ran if the query has, and otherwise as they are expected to."""
    if mode.lower() not in MODES:
        raise IllegalArgumentException(f"{mode!r} is no mode of explain. The modes are {', '.join(MODES)}.")
    mode, sections = mode.lower(), {}
    with deep_recursion:
        if mode == "extended":
            schema = ", ".join(f"{own.name}: {own.attribute.type.simpleString()}" for own in query.relation.columns)
            sections["Analyzed Logical Plan"] = [schema, *_tree(_Printer(query).logical(query.relation.plan), _plain)]
        if mode in ("extended", "cost"):
            printer = _Printer(query)
            sections["Optimized Logical Plan"] = [
                *_tree((printer.with_costs if mode == "cost" else printer.logical)(query.plan), _plain)
            ]
        state = f"isFinalPlan={str(query.has_run).lower()}, output={_listed(query.columns)}"
        root = Line("AdaptiveSparkPlan", state, [_Printer(query).physical(query.plan)])
        sections["Physical Plan"] = _formatted(root) if mode == "formatted" else [*_tree(root, _plain)]
        if functions := _python_functions(query):
            sections["Python Functions"] = functions
    if mode == "codegen":
        sections["Generated Code"] = ["None. Each run of Filter and Project is one program of compiled kernels."]
    text = "\n".join(f"== {title} ==\n" + "\n".join(lines) + "\n" for title, lines in sections.items())
    # Numbered in the order that they appear, the same plan reads the same however it was written.
    numbers, known = count(), dict[str, int]()
    return re.sub(
        r"#(\d+)",
        lambda found: f"#{known[found[1]] if found[1] in known else known.setdefault(found[1], next(numbers))}",
        text,
    )
