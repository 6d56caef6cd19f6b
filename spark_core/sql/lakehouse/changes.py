"""UPDATE, DELETE and MERGE. A first query finds the files with rows that change, and a second writes those anew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, SparkRuntimeException
from spark_core.planner import plans as p
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.scopes import new_output
from spark_core.planner.parser.changes import MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE, Clause
from spark_core.planner.terms import Attribute
from spark_core.sources.parquet.snapshots import FILE_NUMBER, DataFile

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..session import SparkSession
from ..warehouse.assignment import Assigner, column, column_named, default_of, is_default
from ..warehouse.definitions import GENERATED
from ..warehouse.stores import LiveTable, Options, Store
from .versioned import Rewrite, Snapshot, VersionedStore

Parameters = Mapping[str | int, s.Expression]
_FILE = column(FILE_NUMBER.name)


def _with_parameters(node: Any, parameters: Parameters | None) -> Any:
    if not parameters or isinstance(node, s.Bound | s.Analyzed | s.Value):
        return node
    if isinstance(node, s.Parameter):
        return parameters.get(node.key, node)
    if isinstance(node, s.Expression | s.Query):
        return node.but(**{name: _with_parameters(getattr(node, name), parameters) for name in node.fields})
    if type(node) in (tuple, list, Clause):
        items = [_with_parameters(own, parameters) for own in node]
        return Clause(*items) if isinstance(node, Clause) else tuple(items)
    return node


def _versioned(store: Store, action: str) -> VersionedStore:
    return store if isinstance(store, VersionedStore) else store.refuse(action)


def _holds(clause: Clause) -> Column:
    return f.lit(True) if clause.condition is None else Column(clause.condition)


def _any_holds(clauses: Sequence[Clause]) -> Column:
    return reduce(or_, map(_holds, clauses)) if clauses else f.lit(False)


def _none_holds(clauses: Sequence[Clause]) -> Column:
    return ~f.coalesce(_any_holds(clauses), f.lit(False))


def _first(clauses: Sequence[Clause], values: Sequence[Column], otherwise: Column) -> Column:
    """The value of the first clause that holds."""
    pairs = [own._expression for clause, value in zip(clauses, values, strict=True) for own in (_holds(clause), value)]
    chain = f.when(Column(pairs[0]), Column(pairs[1]))
    for condition, value in zip(pairs[2::2], pairs[3::2], strict=True):
        chain = chain.when(Column(condition), Column(value))
    return chain.otherwise(otherwise)


def _action(clauses: Sequence[Clause]) -> Column:
    return _first(clauses, [f.lit(own.action) for own in clauses], f.lit("keep"))


class _Target:
    """A snapshot's rows, under the names and with the identities that the table's DataFrames give them."""

    is_lenient = False  # whether `*` may leave out columns that the source lacks

    def __init__(
        self, store: VersionedStore, snapshot: Snapshot, alias: str | None, source: DataFrame | None = None
    ) -> None:
        self._store, self._snapshot, self._source, self._base = store, snapshot, source, store.relation()
        self._qualifier = (alias,) if alias else store.parts
        self._schema = store.definition.schema
        self.old = [Column(s.Bound(self._base, own)) for own in self._base.columns]

    def rows(self, files: Sequence[DataFile]) -> DataFrame:
        """With one more column: the number of the row's file among these."""
        table = LiveTable(".".join(self._store.parts), "", self._schema, lambda own: self._snapshot.table(files, own))
        columns = [
            own._replace(attribute=own.attribute.fresh(), qualifier=self._qualifier) for own in self._base.columns
        ]
        number = new_output(FILE_NUMBER.name, Attribute(FILE_NUMBER.name, FILE_NUMBER.dataType, False))
        positions = {**{own.attribute: at for at, own in enumerate(columns)}, number.attribute: len(columns) + 1}
        return DataFrame(self._store.session, Relation(p.Scan(table, positions), (*columns, number), (self._base,)))

    def plain(self, rows: DataFrame, values: Sequence[Column] = ()) -> DataFrame:
        return rows.select([own.alias(name) for own, name in zip(values or self.old, self._schema.names, strict=True)])

    def _assignments(self, clause: Clause) -> Sequence[tuple[tuple[str, ...], s.Expression]]:
        if clause.assignments is not None or self._source is None:
            return clause.assignments or ()
        relation, found = self._source._relation, []
        for field in self._schema:
            if matches := relation.by_name.get(field.name.lower()):
                found.append(((field.name,), s.Bound(relation, matches[0])))
            elif GENERATED not in field.metadata and not self.is_lenient:
                message = f"`*` needs a column {field.name} in the source, which has {', '.join(self._source.columns)}."
                raise AnalysisException(message, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
        return found

    def _values(self, rows: DataFrame, clause: Clause) -> list[Column]:
        """What a clause makes of each column. A generated one is null, to be computed again."""
        values = {
            field.name: default_of(field) if clause.action == "insert" or GENERATED in field.metadata else old
            for field, old in zip(self._schema, self.old, strict=True)
        }
        assigner, seen = Assigner(rows, True, self._store.casts_freely), list[tuple[str, ...]]()
        for written, expression in self._assignments(clause) if clause.action != "delete" else ():
            parts = written
            while len(parts) > 1 and parts[0].lower() in map(str.lower, self._qualifier) and parts[0] not in values:
                parts = parts[1:]
            top = field = column_named(self._schema, parts[0])
            path: tuple[str, ...] = (top.name,)
            for part in parts[1:]:
                field = column_named(
                    field.dataType if isinstance(field.dataType, t.StructType) else t.StructType(), part
                )
                path = (*path, field.name)
            if any(own[: len(path)] == path[: len(own)] for own in seen):
                raise AnalysisException(
                    f"{'.'.join(path)} is set twice.", "DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS"
                )
            seen.append(path)
            value = default_of(field) if is_default(expression) else Column(expression)
            value = assigner.field(value, rows.select(value).schema[0].dataType, field)
            inner = ".".join(f"`{name.replace('`', '``')}`" for name in path[1:])
            values[top.name] = values[top.name].withField(inner, value) if inner else value
        return list(values.values())

    def new(self, rows: DataFrame, clauses: Sequence[Clause]) -> list[Column]:
        is_insert = clauses[0].action == "insert"
        otherwise = [f.lit(None)] * len(self.old) if is_insert else self.old
        by_column = zip(*[self._values(rows, clause) for clause in clauses], strict=True)
        return [_first(clauses, own, other) for own, other in zip(by_column, otherwise, strict=True)]

    def result(self, rows: DataFrame, clauses: Sequence[Clause]) -> DataFrame:
        kept = rows.where(_action(clauses) != "delete") if any(own.action == "delete" for own in clauses) else rows
        return self.plain(kept, self.new(rows, clauses))

    def edits(self, rows: DataFrame, clauses: Sequence[Clause]) -> DataFrame:
        is_insert = clauses[0].action == "insert"
        old = [f.lit(None).cast(own.dataType) for own in self._schema] if is_insert else self.old
        named = [
            own.alias(f"{side}{at}")
            for side, some in (("old", old), ("new", self.new(rows, clauses)))
            for at, own in enumerate(some)
        ]
        return rows.where(_any_holds(clauses)).select(_action(clauses).alias("action"), *named)


def _tally(rows: DataFrame, clauses: Sequence[Clause], numbers: set[int]) -> Counter[str]:
    """How many rows each action takes. The numbers of their files are added to the set."""
    counts, taken = Counter[str](), rows.where(_any_holds(clauses)).select(_FILE, _action(clauses).alias("action"))
    for number, action, count in taken.groupBy(*taken.columns).count().collect():
        numbers.add(number)
        counts[action] += count
    return counts


def _union(parts: Sequence[DataFrame]) -> DataFrame:
    return reduce(DataFrame.union, parts)


def _kept(rows: DataFrame) -> DataFrame:
    """Computed once, as it is read several times. Columns that were taken from it are still found."""
    return DataFrame(rows.sparkSession, rows.localCheckpoint()._relation.but(parents=(rows._relation,)))


def change(table: Store, alias: str | None, clause: Clause, parameters: Parameters | None = None) -> int:
    """UPDATE or DELETE. Gives the number of rows."""
    store, clauses = _versioned(table, clause.action.upper()), [_with_parameters(clause, parameters)]

    def plan(snapshot: Snapshot) -> tuple[Rewrite | None, int]:
        target, numbers = _Target(store, snapshot, alias), set[int]()
        count = _tally(target.rows(snapshot.files), clauses, numbers).total()
        rows = target.rows(files := [snapshot.files[number] for number in sorted(numbers)])
        rewrite = Rewrite(
            clause.action.upper(), files, target.result(rows, clauses), lambda: target.edits(rows, clauses)
        )
        return rewrite if files else None, count

    return store.change(plan, {})


def replace_where(store: VersionedStore, given: DataFrame | None, condition: Column, options: Options) -> None:
    """Each new row must meet the condition."""
    deleting, inserting = [Clause(MATCHED, condition._expression, "delete")], [Clause(NOT_MATCHED, None, "insert")]
    new = given
    if given is not None:
        new, message = _kept(given), "A row that is written does not meet the condition of the rows that it replaces."
        if not new.where(_none_holds(deleting)).isEmpty():
            raise AnalysisException(message, "DELTA_REPLACE_WHERE_MISMATCH")
    if new is not None and new.columns != store.definition.schema.names:
        store.refuse("change of columns together with an overwrite of some rows")

    def plan(snapshot: Snapshot) -> tuple[Rewrite, None]:
        target, numbers = _Target(store, snapshot, None, new), set[int]()
        _tally(target.rows(snapshot.files), deleting, numbers)
        rows, added = (
            target.rows(files := [snapshot.files[number] for number in sorted(numbers)]),
            [] if new is None else [new],
        )

        def edits() -> DataFrame:
            return _union([target.edits(rows, deleting), *[target.edits(own, inserting) for own in added]])

        return Rewrite("WRITE", files, _union([target.result(rows, deleting), *added]), edits), None

    store.change(plan, options)


def _evolve(store: VersionedStore, source: DataFrame, clauses: Sequence[Clause]) -> None:
    """Adds the source's columns that the clauses assign and the table lacks."""
    acting = [own for own in clauses if own.action != "delete"]
    assigned = {parts[-1].lower() for own in acting for parts, _ in own.assignments or ()}
    takes_all, known = (
        any(own.assignments is None for own in acting),
        set(map(str.lower, store.definition.schema.names)),
    )
    fields = [own for own in source.schema.toNullable() if own.name.lower() not in known]
    if added := [own for own in fields if takes_all or own.name.lower() in assigned]:
        store.add_columns(added)


def merge(
    table: Store,
    alias: str | None,
    given: DataFrame,
    condition: Column,
    clauses: Sequence[Clause],
    evolves: bool,
    parameters: Parameters | None = None,
) -> dict[str, int]:
    """Gives the numbers of rows that were affected, updated, deleted and inserted."""
    store, on = _versioned(table, "MERGE"), Column(_with_parameters(condition._expression, parameters))
    groups = [
        [_with_parameters(own, parameters) for own in clauses if own.when == when]
        for when in (MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE)
    ]
    matched, inserting, orphaned = groups
    for group in groups:
        if any(own.condition is None for own in group[:-1]):
            name = group[0].when.upper().replace(" ", "_") + "_BY_TARGET" * (group is inserting)
            raise AnalysisException(
                f"Only the last WHEN {group[0].when.upper()} may lack a condition.",
                f"NON_LAST_{name}_CLAUSE_OMIT_CONDITION",
            )
    source = _kept(given)
    if evolves := evolves or store.merges_schemas({}):
        _evolve(store, source, clauses)

    def plan(snapshot: Snapshot) -> tuple[Rewrite | None, dict[str, int]]:
        target, numbers, counts = _Target(store, snapshot, alias, source), set[int](), Counter[str]()
        target.is_lenient, whole, acts = evolves, target.rows(snapshot.files), on & _any_holds(matched)
        counts += _tally(whole.join(source, on), matched, numbers) if matched else counts
        pairs = counts.total()
        counts += _tally(whole.join(source, on, "anti"), orphaned, numbers) if orphaned else Counter()
        rows = target.rows(files := [snapshot.files[number] for number in sorted(numbers)])
        if pairs > (distinct := pairs and rows.join(source, acts, "semi").count()):
            if [(own.action, own.condition) for own in matched] != [("delete", None)]:
                message = "A row of the table matches several rows of the source. Remove the source's duplicates."
                raise SparkRuntimeException(message, "MERGE_CARDINALITY_VIOLATION")
            counts["delete"] -= pairs - distinct
        rest = rows.join(source, acts, "anti") if matched else rows
        acted = [(rows.join(source, acts), matched), (rest.join(source, on, "anti"), orphaned)]
        if inserting:
            unmatched = _kept(source.join(whole, on, "anti").where(_any_holds(inserting)))
            acted.append((unmatched, inserting))
            counts["insert"] = unmatched.count()
        acted = [own for own in acted if own[1]]
        copied = target.plain(rest.join(source, on, "semi") if orphaned else rest)
        result = _union([copied, *[target.result(*own) for own in acted]])
        rewrite = Rewrite("MERGE", files, result, lambda: _union([target.edits(*own) for own in acted]))
        figures = {"updated": counts["update"], "deleted": counts["delete"], "inserted": counts["insert"]}
        return rewrite if counts.total() else None, {"affected": counts.total(), **figures}

    return store.change(plan, {})


def as_frame(session: SparkSession, counts: Mapping[str, int]) -> DataFrame:
    return session._local([tuple(counts.values())], ", ".join(f"num_{name}_rows BIGINT" for name in counts))
