"""Moves conditions down to where they first can be tested."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from .. import plans as p
from ..functions.comparisons import IN
from ..functions.logic import AND, IS_NULL, NOT, OR, conjunction, disjunction
from ..logic import as_key, conjuncts, disjuncts, negated
from ..row_terms import Window
from ..terms import (
    FALSE,
    MAY_RAISE,
    NONDETERMINISTIC,
    SEPARATE,
    Apply,
    Attribute,
    Literal,
    Term,
    is_applied,
    rewrite,
    substitute,
)
from .constants import folded
from .estimates import bounds_of

# A long chain of filters and new columns would otherwise rewrite every condition at every step.
_MOST_REWRITTEN = 64


def _factored(condition: Term) -> list[Term]:
    """`(a AND b) OR (a AND c)` is `a`, and `b OR c`."""
    if not is_applied(condition, OR) or condition.traits & NONDETERMINISTIC:
        return [condition]
    branches = [conjuncts(branch) for branch in disjuncts(condition)]
    common = [own for own in branches[0] if not own.traits & MAY_RAISE and all(own in other for other in branches)]
    if not common:
        return [condition]
    rests = [[own for own in branch if own not in common] for branch in branches]
    return [*common, disjunction([conjunction(rest) for rest in rests])] if all(rests) else common


def _normalized(conditions: Iterable[Term]) -> list[Term]:
    parts = [part for condition in conditions for own in conjuncts(condition) for part in _factored(own)]
    return [FALSE] if any(type(part) is Literal for part in parts) else list(dict.fromkeys(parts))


def implied(condition: Term, attributes: p.Attributes) -> Term | None:
    """A weaker condition that reads only these attributes."""
    if condition.reads <= attributes:
        return None if condition.traits & (MAY_RAISE | SEPARATE) else condition
    if not (is_applied(condition, AND) or is_applied(condition, OR)):
        return None
    parts = [implied(child, attributes) for child in condition.children]
    known = [part for part in parts if part]
    if is_applied(condition, AND):
        return conjunction(known) if known else None
    return disjunction(list(dict.fromkeys(known))) if len(known) == len(parts) else None


def _split(conditions: Sequence[Term], attributes: p.Attributes) -> tuple[list[Term], list[Term]]:
    """Those that can be tested on these attributes, with what the others imply; and the others."""
    inside = [own for own in conditions if own.reads <= attributes and not own.traits & NONDETERMINISTIC]
    rest = [own for own in conditions if own not in inside]
    weaker = [implied(own, attributes) for own in rest if is_applied(own, OR) and not own.traits & NONDETERMINISTIC]
    return [*inside, *filter(None, weaker)], rest


def is_null_with(term: Term, attributes: p.Attributes) -> bool:
    if type(term) is not Apply:
        return term in attributes
    deciding = term.children[:1] if term.operation in (IN, NOT) else term.children if term.operation.is_strict else ()
    return any(is_null_with(child, attributes) for child in deciding if child.reads & attributes)


def rejects_nulls(condition: Term, attributes: p.Attributes) -> bool:
    """Whether it cannot be true where all these attributes are null."""
    if is_applied(condition, AND) or is_applied(condition, OR):
        return (any if is_applied(condition, AND) else all)(
            rejects_nulls(own, attributes) for own in condition.children
        )
    inner = negated(condition)
    return is_null_with(inner.children[0] if inner and is_applied(inner, IS_NULL) else condition, attributes)


def _carried_over(conditions: Sequence[Term], equals: Mapping[Term, Term]) -> list[Term]:
    """What comparisons of one side's keys with constants say of the other side's."""
    found = [(own, bounds[0]) for own in conditions if equals and (bounds := bounds_of(own))]
    return [substitute(own, {key: equals[key]}) for own, key in found if isinstance(equals.get(key), Attribute)]


def _less_outer(join: p.Join, conditions: Sequence[Term]) -> p.Join:
    """The join without the padded rows that these conditions above it would drop."""

    def is_rejected(side: p.Plan) -> bool:
        return any(rejects_nulls(own, side.provides) for own in conditions)

    if join.kind == "full" and is_rejected(join.left):
        join = join.but(kind="left")
    elif join.kind == "full" and is_rejected(join.right):
        join = p.Join(join.right, join.left, "left", join.conditions)
    if join.kind == "left" and is_rejected(join.right):
        join = join.but(kind="inner")
    return join


def _through_join(join: p.Join, conditions: list[Term]) -> p.Plan:
    join = _less_outer(join, conditions)
    own, left, right = _normalized(join.conditions), list[Term](), list[Term]()
    if join.kind == "inner":
        own, conditions = _normalized((*own, *conditions)), []
        join = join.map_children(lambda side: _less_outer(side, own) if isinstance(side, p.Join) else side)
    if join.kind != "full":
        left, conditions = _split(conditions, join.left.provides)
        if join.kind in ("inner", "semi"):
            more, own = _split(own, join.left.provides)
            left += more
        right, own = _split(own, join.right.provides)
        keys = [key for one in own if (key := as_key(one, join.left.provides, join.right.provides))]
        from_right = _carried_over(right, {b: a for a, b, _ in keys}) if join.kind in ("inner", "semi") else []
        left, right = left + from_right, right + _carried_over(left, {a: b for a, b, _ in keys})
    sides = push_filters(join.left, left), push_filters(join.right, right)
    return p.filtered(p.Join(*sides, join.kind, tuple(own)), conditions)


def inlining(definitions: Mapping[Attribute, Term]) -> Callable[[Term], Term]:
    done: dict[Term, Term] = {}

    def inlined(term: Term) -> Term | None:
        if term in definitions and term not in done:
            done[term] = rewrite(definitions[term], inlined)  # type: ignore[index]
        return done.get(term) if term.reads else term

    return lambda term: rewrite(term, inlined)


def _through_extend(plan: p.Extend, conditions: list[Term]) -> p.Plan:
    if not 0 < len(conditions) <= _MOST_REWRITTEN or any(
        term.traits & NONDETERMINISTIC for term in plan.definitions.values()
    ):
        return p.filtered(plan.map_children(push_filters), conditions)
    inline, pushed, kept = inlining(plan.definitions), list[Term](), list[Term]()
    for condition in conditions:
        new = inline(condition)
        # A user's function is not called twice, and what may raise stays behind the conditions that guard it.
        if (new is not condition and new.traits & SEPARATE) or (kept and new.traits & (MAY_RAISE | SEPARATE)):
            kept.append(condition)
        else:
            pushed.append(new if new is condition else folded(new))
    return p.filtered(plan.with_children(push_filters(plan.child, pushed)), kept)


def _through_union(union: p.Union, conditions: list[Term]) -> p.Plan:
    parts = []
    for position, part in enumerate(union.parts):
        names = {new: olds[position] for new, olds in union.columns.items()}
        parts.append(push_filters(part, [substitute(own, names) for own in conditions]))
    return union.with_children(*parts)


def passable_attributes(plan: p.Plan) -> Mapping[Attribute, Term]:
    """The attributes on which a condition may as well be tested below this node, as they are known there."""
    match plan:
        case p.Aggregate():
            always = (
                [all(members) for members in zip(*plan.sets, strict=True)][:-1]
                if plan.sets
                else [True] * len(plan.keys)
            )
            keys = zip(plan.keys.items(), always, strict=False)
            return {
                key: term for (key, term), is_in in keys if is_in and not term.traits & (NONDETERMINISTIC | SEPARATE)
            }
        case p.Windows():
            window = next(iter(plan.functions.values())).window or Window()
            return {key: key for key in window.partition if isinstance(key, Attribute)}
        case p.Generate() | p.Sort() | p.Repartition() | p.Hinted() if not any(
            own.traits & NONDETERMINISTIC for own in plan.terms
        ):
            return {own: own for own in plan.child.provides}
    return {}


def push_filters(plan: p.Plan, conditions: Iterable[Term] = ()) -> p.Plan:
    """`conditions` are deterministic, and come after the plan's own."""
    conditions = _normalized(conditions)
    if conditions == [FALSE]:
        return p.Filter(push_filters(plan), (FALSE,))
    match plan:
        case p.Filter() if not any(own.traits & NONDETERMINISTIC for own in plan.conditions):
            return push_filters(plan.child, (*plan.conditions, *conditions))
        case p.Join():
            return _through_join(plan, conditions)
        case p.Extend():
            return _through_extend(plan, conditions)
        case p.Union() if type(plan) is p.Union:
            return _through_union(plan, conditions)
        case p.Unary() if conditions and (passable := passable_attributes(plan)):
            below, conditions = _split(conditions, frozenset(passable))
            return p.filtered(
                plan.with_children(push_filters(plan.child, [substitute(own, passable) for own in below])), conditions
            )
    return p.filtered(plan.map_children(push_filters), conditions)


def _is_never_read(plan: p.Plan) -> bool:
    return isinstance(plan, p.Filter) and plan.conditions == (FALSE,)


def push_filters_into_shared(root: p.Plan) -> p.Plan:
    """A shared plan need give only the rows that one of its readers keeps."""
    wanted: dict[p.Plan, list[list[Term]]] = defaultdict(list)

    def note(plan: p.Plan, conditions: tuple[Term, ...] = ()) -> None:
        if isinstance(plan, p.Shared):
            safe = [own for own in conditions if not own.traits & (NONDETERMINISTIC | MAY_RAISE | SEPARATE)]
            if plan.body not in wanted:
                note(plan.body)
            wanted[plan.body].append([substitute(own, plan.names) for own in safe])
        elif not _is_never_read(plan):
            for child in plan.children:
                note(child, plan.conditions if isinstance(plan, p.Filter) else ())

    note(root)
    done: dict[p.Plan, p.Plan] = {}

    def narrowed(plan: p.Plan) -> p.Plan:
        if not isinstance(plan, p.Shared):
            return plan.map_children(narrowed)
        if plan.body not in done:
            body, readers = narrowed(plan.body), wanted[plan.body]
            is_narrower = readers and all(readers)
            done[plan.body] = (
                push_filters(body, [disjunction([conjunction(own) for own in readers])]) if is_narrower else body
            )
        return plan.but(body=done[plan.body])

    return narrowed(root) if wanted else root
