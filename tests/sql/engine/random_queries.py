"""Seeded tables and queries, in the SQL that Spark and DuckDB both read and mean the same by."""

import datetime
import itertools
import random
from decimal import Decimal

import pyarrow as pa

TYPES = {
    "int": (pa.int32(), [-3, 0, 1, 1, 2, 3, 4, 7]),
    "text": (
        pa.string(),
        ["", "a", "ab", "b", "é", "a text that is too long for a view", "a text that is too long for me"],
    ),
    "decimal": (pa.decimal128(12, 2), [Decimal(own) for own in ("-1.25", "0.00", "0.10", "2.50", "999999.99")]),
    "double": (pa.float64(), [-2.5, 0.0, 0.25, 1.0, 1024.0]),  # their sums are exact in any order
    "date": (pa.date32(), [datetime.date(2020, 1, 1) + datetime.timedelta(days) for days in (0, 1, 31, 400)]),
    "bool": (pa.bool_(), [False, True]),
}
COLUMNS = {"k": "int", "i": "int", "j": "int", "s": "text", "d": "decimal", "f": "double", "t": "date", "b": "bool"}
ROWS = {"none": 0, "one": 1, "few": 6, "some": 14, "many": 30}
LITERALS = {
    "int": ["0", "1", "2", "3", "-1"],
    "text": ["'a'", "'b'", "''", "'ab'"],
    "decimal": ["0.10", "2.50"],
    "double": ["CAST(0.25 AS DOUBLE)", "CAST(1 AS DOUBLE)"],
    "date": ["DATE '2020-01-02'", "DATE '2020-02-01'"],
    "bool": ["TRUE", "FALSE"],
}
NUMBERS = ("int", "decimal", "double")


def make_tables():
    chance = random.Random(0)

    def column(name, rows):
        kind, values = TYPES[COLUMNS[name]]
        if name == "k":
            return pa.array(chance.sample(range(rows + 3), rows), kind)
        return pa.array(
            [None if name != "j" and chance.random() < 0.2 else chance.choice(values) for _ in range(rows)], kind
        )

    return {table: pa.table({name: column(name, rows) for name in COLUMNS}) for table, rows in ROWS.items()}


class Generator:
    """A column is (its text, its type). Each query's rows are decided by its text alone."""

    def __init__(self, seed):
        self.chance, self.numbers, self.definitions = random.Random(seed), itertools.count(), {}
        self.pick = self.chance.choice

    def maybe(self, share=0.5):
        return self.chance.random() < share

    def column(self, columns, kind):
        return self.pick([text for text, own in columns if own == kind] or LITERALS[kind])

    def value(self, columns, kind, depth=2):
        if depth <= 0 or self.maybe(0.55):
            return self.pick(LITERALS[kind]) if self.maybe(0.1) else self.column(columns, kind)
        if kind == "bool":
            return self.condition(columns, depth - 1)
        first, second = (self.value(columns, kind, depth - 1) for _ in range(2))
        forms = [
            f"COALESCE({first}, {second})",
            f"CASE WHEN {self.condition(columns, depth - 1)} THEN {first} ELSE {second} END",
        ]
        forms += [f"({first} + {second})", f"({first} - {second})", f"ABS({first})"] * (kind in NUMBERS)
        forms += [f"({first} % 3)", f"NULLIF({first}, {second})", f"LENGTH({self.column(columns, 'text')})"] * (
            kind == "int"
        )
        forms += [f"({first} || {second})", f"SUBSTRING({first}, 1, 1)"] * (kind == "text")
        return self.pick(forms)

    def condition(self, columns, depth=2, nesting=0):
        kind = self.pick(["int", "int", *TYPES])
        value = self.value(columns, kind, depth - 1)
        if nesting > 0 and self.maybe(0.4):
            return self.test_by_subquery(columns, value, kind)
        if depth > 0 and self.maybe(0.35):
            parts = [self.condition(columns, depth - 1, nesting) for _ in range(2)]
            return self.pick(["({} AND {})", "({} OR {})", "(NOT ({} AND {}))", "(({0} AND {1}) OR {0})"]).format(
                *parts
            )
        other = self.pick(LITERALS[kind]) if self.maybe() else self.value(columns, kind, depth - 1)
        comparison = self.pick(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])
        listed = ", ".join(self.chance.choices(LITERALS[kind], k=self.pick([1, 2, 6])))
        forms = [f"{value} IS NULL", f"{value} IS NOT NULL", f"{value} IN ({listed})", f"{value} NOT IN ({listed})"]
        return f"({self.pick([f'{value} {comparison} {other}'] * 5 + forms)})"

    def link(self, left, right):
        """Mostly an equality, as in real joins."""
        kind = self.pick(["int", "int", "int", *TYPES])
        comparison = self.pick(["="] * 6 + ["<", "<>", "IS NOT DISTINCT FROM"])
        link = f"({self.value(left, kind, 1)} {comparison} {self.value(right, kind, 1)})"
        return (
            f"{link} AND {self.pick([self.link(left, right), self.condition(left + right, 1)])}"
            if self.maybe(0.35)
            else link
        )

    def inner_rows(self, outer):
        source, columns = self.table(1)
        tests = [self.link(outer, columns)] * self.maybe(0.6) + [self.condition(columns, 1)] * self.maybe()
        return f"FROM {source}" + f" WHERE {' AND '.join(tests)}" * bool(tests), columns

    def test_by_subquery(self, outer, value, kind):
        rows, columns = self.inner_rows(outer)
        if self.maybe(0.3):
            return f"({value} {self.pick(['=', '<', '>='])} {self.scalar(outer, kind)})"
        form = self.pick(["EXISTS", "NOT EXISTS", f"{value} IN", f"{value} NOT IN"])
        return f"({form} (SELECT {self.value(columns, kind, 1)} {rows}))"

    def scalar(self, outer, kind):
        rows, columns = self.inner_rows(outer)
        if self.maybe(0.2):
            return f"(SELECT {self.column(columns, kind)} AS first {rows} ORDER BY first LIMIT 1)"
        return f"(SELECT {self.aggregate(columns, kind)} {rows})"

    def aggregate(self, columns, kind, is_windowed=False):
        distinct = "DISTINCT " * (not is_windowed and self.maybe(0.25))
        value = self.value(columns, kind, 1)
        forms = [f"MIN({value})", f"MAX({value})"] + [f"SUM({distinct}{value})"] * 3 * (kind in NUMBERS)
        forms += ["COUNT(*)", f"COUNT({distinct}{self.column(columns, self.pick(list(TYPES)))})"] * 2 * (kind == "int")
        return self.pick(forms) + f" FILTER (WHERE {self.condition(columns, 1)})" * self.maybe(0.15)

    def orders(self, texts):
        return ", ".join(f"{text} {self.pick(['ASC', 'DESC'])} NULLS {self.pick(['FIRST', 'LAST'])}" for text in texts)

    def window(self, columns):
        """Gives a call and its type. Where ties could show, the order takes in all columns."""
        kind, texts = self.pick(list(TYPES)), [text for text, _ in columns]
        partition = (
            f"PARTITION BY {', '.join(self.chance.sample(texts, min(len(texts), self.pick([1, 2]))))}" * self.maybe(0.7)
        )
        total = f"{partition} ORDER BY {self.orders(self.chance.sample(texts, len(texts)))}"
        tied, value = f"{partition} ORDER BY {self.orders([self.pick(texts)])}", self.column(columns, kind)
        edges = [
            "UNBOUNDED PRECEDING",
            "40 PRECEDING",
            "2 PRECEDING",
            "CURRENT ROW",
            "1 FOLLOWING",
            "3 FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        frame = "BETWEEN {} AND {}".format(*[edges[own] for own in sorted(self.chance.sample(range(len(edges)), 2))])
        numbers, folded = (
            [text for text, own in columns if own == "int"],
            self.aggregate(columns, kind, is_windowed=True),
        )
        forms = [
            (f"{self.pick(['RANK', 'DENSE_RANK'])}() OVER ({tied})", "int"),
            (f"{self.pick(['ROW_NUMBER()', 'NTILE(3)'])} OVER ({total})", "int"),
            (
                f"{self.pick(['LAG', 'LEAD'])}({value}, {self.pick([0, 1, 2])}, {self.pick(LITERALS[kind])}) OVER ({total})",
                kind,
            ),
            (
                f"{self.pick(['FIRST_VALUE({})', 'LAST_VALUE({})', 'NTH_VALUE({}, 2)']).format(value)} OVER ({total} ROWS {frame})",
                kind,
            ),
            (f"{folded} OVER ({self.pick([partition, tied])})", kind),
            (f"{folded} OVER ({total} ROWS {frame})", kind),
        ]
        if numbers:
            forms.append(
                (f"{folded} OVER ({partition} ORDER BY {self.orders([self.pick(numbers)])} RANGE {frame})", kind)
            )
        return self.pick(forms)

    def table(self, depth):
        alias = f"t{next(self.numbers)}"
        if depth > 0 and self.maybe(0.4):
            text, kinds = (
                self.pick(list(self.definitions.items()))
                if self.definitions and self.maybe(0.6)
                else self.subquery(depth - 1)
            )
            return f"{text} AS {alias}", [(f"{alias}.c{at}", kind) for at, kind in enumerate(kinds)]
        name = self.pick(["none", "one", "few", "few", "few", "some", "some", "some", "many", "many"])
        return f"{name}_rows AS {alias}", [(f"{alias}.{column}", kind) for column, kind in COLUMNS.items()]

    def subquery(self, depth):
        text, kinds = self.query(depth)
        return f"({text})", kinds

    def source(self, depth):
        text, columns = self.table(depth)
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            kind = self.pick(["INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "LATERAL"])
            if kind == "LATERAL":
                (rows, inner), alias = self.inner_rows(columns), f"t{next(self.numbers)}"
                value = self.aggregate(inner, "int") if self.maybe() else self.value(inner + columns, "int")
                text += f" CROSS JOIN LATERAL (SELECT {value} AS c {rows}{' ORDER BY c LIMIT 2' * self.maybe(0.3)}) AS {alias}"
                columns = [*columns, (f"{alias}.c", "int")]
            else:
                other, others = self.table(depth)
                text += f" {kind} JOIN {other} ON {self.link(columns, others)}"
                columns = columns if kind in ("SEMI", "ANTI") else columns + others
        return text, columns

    def select(self, depth, kinds=None):
        source, columns = self.source(depth)
        tail = f" WHERE {self.condition(columns, nesting=depth)}" * self.maybe(0.6)
        is_free, kinds = kinds is None, kinds or self.chance.choices(["int", *TYPES], k=self.pick([1, 2, 3]))
        if self.maybe(0.35):
            keys = self.chance.sample(columns, min(len(columns), self.pick([0, 1, 1, 2, 3])))
            listed = ", ".join(text for text, _ in keys)
            # With no rows, the engines differ on whether an empty grouping set gives a row.
            form = self.pick(["{}", "{}", "ROLLUP({})", "CUBE({})"])
            tests = [f"{self.aggregate(columns, 'int')} > 0"] * self.maybe(0.25) + ["COUNT(*) > 0"] * (form != "{}")
            tail += f" GROUP BY {form.format(listed)}" * bool(keys) + f" HAVING {' AND '.join(tests)}" * bool(tests)
            items = [self.aggregate(columns, kind) for kind in kinds]
            items[1:] = [
                self.value(keys, kind, 1) if self.maybe() else item
                for item, kind in zip(items[1:], kinds[1:], strict=True)
            ]
        else:
            items = [
                self.scalar(columns, kind) if depth and self.maybe(0.1) else self.value(columns, kind) for kind in kinds
            ]
            if is_free and depth and self.maybe(0.1):
                items, kinds = [*items, f"COALESCE({self.condition(columns, 0, depth)}, FALSE)"], [*kinds, "bool"]
            if is_free and self.maybe(0.3):
                call, kind = self.window(columns)
                items, kinds = [*items, call], [*kinds, kind]
        listed = ", ".join(f"{item} AS c{at}" for at, item in enumerate(items))
        return f"SELECT {'DISTINCT ' * self.maybe(0.12)}{listed} FROM {source}{tail}", kinds

    def query(self, depth):
        text, kinds = self.select(depth)
        if self.maybe(0.2):
            operator = self.pick(
                ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]
            )
            text = f"({text}) {operator} ({self.select(max(depth - 1, 0), kinds)[0]})"
        if self.maybe(0.15):
            text += f" {self.total_order(kinds)} LIMIT {self.pick([0, 1, 3, 10])}" + " OFFSET 2" * self.maybe(0.3)
        return text, kinds

    def total_order(self, kinds):
        return f"ORDER BY {self.orders(self.chance.sample([f'c{at}' for at in range(len(kinds))], len(kinds)))}"


def random_query(seed):
    """The text, and whether it orders its rows."""
    generator, prefix = Generator(seed), ""
    if generator.maybe(0.25):
        text, generator.definitions["defined"] = generator.query(0)
        prefix = f"WITH defined AS ({text}) "
    text, kinds = generator.query(generator.pick([1, 1, 2]))
    is_ordered = generator.maybe(0.3)
    return prefix + (
        f"SELECT * FROM ({text}) AS result {generator.total_order(kinds)}" if is_ordered else text
    ), is_ordered
