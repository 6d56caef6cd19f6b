"""The grammar of expressions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from spark_core import datatypes as t
from spark_core.datatypes.ddl import read_type
from spark_core.lexer import END, NUMBER, STRING

from .. import syntax as s
from .literals import TYPED_LITERALS, LiteralParser

T = TypeVar("T")
_OR, _AND, _NOT, _PREDICATE, _COMPARISON = range(1, 6)
_POWERS = {
    "OR": _OR,
    "AND": _AND,
    **dict.fromkeys(("NOT", "!", "IS", "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP"), _PREDICATE),
    **dict.fromkeys(("=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">=", "!<", "!>"), _COMPARISON),
    "|": 6,
    "^": 7,
    "&": 8,
    **dict.fromkeys(("<<", ">>", ">>>"), 9),
    **dict.fromkeys(("+", "-", "||"), 10),
    **dict.fromkeys(("*", "/", "%", "DIV"), 11),
}
_UNARY = 12
_FUNCTION_OF = {"==": "=", "<>": "!=", "!<": ">=", "!>": "<=", "||": "concat", "DIV": "div", "REGEXP": "rlike"}
_PREFIXES = {"-": "-x", "+": "positive", "~": "~"}
_NEGATABLE = ("IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP")
_CONSTANTS = {"NULL": s.Value(None, t.NULL), "TRUE": s.Value(True, t.BOOLEAN), "FALSE": s.Value(False, t.BOOLEAN)}
_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM", "TABLE")
_UNIT_FUNCTIONS = {
    **dict.fromkeys(("timestampadd", "dateadd", "date_add"), "timestampadd"),
    **dict.fromkeys(("timestampdiff", "datediff", "date_diff", "timediff"), "timestampdiff"),
}
# Any keyword may be a name, so these end an expression or a table only where no alias would fit.
CLAUSES = frozenset(
    "FROM WHERE GROUP HAVING WINDOW QUALIFY ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET UNION EXCEPT MINUS INTERSECT "  # noqa: SIM905
    "LATERAL PIVOT UNPIVOT FOR SELECT".split()
)
_NEVER_AN_OPERAND = frozenset(("FROM", "SELECT", "WHERE", "THEN", "WHEN"))
CURRENT_ROW = s.Value(0, t.INTEGER)


class ExpressionParser(LiteralParser):
    @cached_property
    def _question_marks(self) -> dict[int, int]:
        return {at: number for number, at in enumerate(at for at, word in enumerate(self.words) if word == "?")}

    def query(self) -> s.Query:
        raise NotImplementedError

    def at_query(self, ahead: int = 0) -> bool:
        return self.peek(ahead) in _QUERY_STARTS and self.peek(ahead + 1) not in (",", ")", ".", "=")

    def named_expression(self) -> s.Expression:
        value = self.expression()
        if self.accept("AS") or (self.is_name() and (self.word not in CLAUSES or self.peek() in (",", "FROM"))):
            return s.Alias(value, self.bracketed(self.name) if self.word == "(" else (self.name(),))
        return value

    def expression(self, weakest: int = _OR) -> s.Expression:
        first = self.position
        left = self._prefixed()
        while True:
            word, length = self.word, 1
            while word in (">", ">>") and self._joins_shift(length):
                word, length = word + ">", length + 1
            power = _POWERS.get(word, 0)
            if power < weakest or (word in ("NOT", "!") and self.peek() not in _NEGATABLE):
                return left
            if power == _PREDICATE:
                left = self._predicate(left, first)
            elif power <= _AND:
                operands = [left]
                while self.accept(word):
                    operands.append(self.expression(power + 1))
                left = s.Call(word.lower(), tuple(operands), self.place(first))
            else:
                self.move_to(self.position + length)
                right = self.expression(power + 1)
                left = s.Call(_FUNCTION_OF.get(word, word), (left, right), self.place(first))

    def _joins_shift(self, length: int) -> bool:
        """`>` is always a token of its own, since it also closes nested types."""
        return self.peek(length) == ">" and self.touches_next()

    def value(self) -> s.Expression:
        return self.expression(_COMPARISON)

    def _prefixed(self) -> s.Expression:
        first, word = self.position, self.word
        if word in ("NOT", "!"):
            self.take()
            return s.Call("not", (self.expression(_NOT),), self.place(first))
        if word == "-" and self.peek() is NUMBER:
            value: s.Expression = self.number(self.take())
        elif word in _PREFIXES:
            self.take()
            return s.Call(_PREFIXES[word], (self.expression(_UNARY),), self.place(first))
        else:
            value = self._primary()
        while True:
            if self.accept("["):
                key = self.expression()
                self.expect("]")
                value = s.Item(value, key, self.place(first))
            elif self.accept("."):
                value = s.Item(value, s.Value(self.name(), t.STRING), self.place(first))
            elif self.accept("::"):
                value = s.Cast(value, read_type(self), False, self.place(first))
            elif self.word == ":" and not isinstance(value, s.Value) and (self.is_name(1) or self.peek() == "["):
                value = self._variant_path(value, first)
            elif self.accept("COLLATE"):
                value = s.Call("collate", (value, s.Value(self.name(), t.STRING)), self.place(first))
            else:
                return value

    def _variant_path(self, variant: s.Expression, first: int) -> s.Expression:
        """`v:a.b[0]`, which is named after its last key."""
        path, name = "$", "value"
        while True:
            if self.accept(":", "[") or self.accept("["):
                if self.word is STRING:
                    path += f"['{(name := self.string())}']"
                else:
                    path += f"[{self.take()}]"
                self.expect("]")
            elif self.accept(":" if path == "$" else "."):
                name = self.name()
                path += f".{name}" if name.isidentifier() else f"['{name}']"
            else:
                return s.Alias(s.Call("variant_get", (variant, s.Value(path, t.STRING)), self.place(first)), (name,))

    def _predicate(self, left: s.Expression, first: int) -> s.Expression:
        def call(name: str, *arguments: s.Expression) -> s.Call:
            return s.Call(name, arguments, self.place(first))

        is_test = self.accept("IS")
        is_negated = bool(self.accept_any(("NOT", "!")))
        result: s.Expression
        if is_test:
            if self.accept_any(("NULL", "UNKNOWN")):
                return call("isnotnull" if is_negated else "isnull", left)
            if truth := self.accept_any(("TRUE", "FALSE")):
                result = call("<=>", left, _CONSTANTS[truth])
            else:
                self.expect("DISTINCT", "FROM")
                result, is_negated = call("<=>", left, self.value()), not is_negated
        elif self.accept("BETWEEN"):
            low = self.value()
            self.expect("AND")
            result = call("between", left, low, self.value())
        elif self.accept("IN"):
            items = self.bracketed(self._argument)
            if len(items) == 1 and isinstance(items[0], s.Subquery) and items[0].kind == "scalar":
                values = left.arguments if isinstance(left, s.Call) and left.is_row else (left,)
                result = s.Subquery("in", items[0].query, values, self.place(first))
            else:
                result = call("in", left, *items) if items else self.fail("a value")
        else:
            word = self.take().upper()
            name = _FUNCTION_OF.get(word, word.lower())
            if self.peek() == "(" and (quantifier := self.accept_any(("ANY", "SOME", "ALL"))):
                tests = [call(name, left, pattern) for pattern in self.bracketed(self.expression)]
                tests = [call("not", test) for test in tests] if is_negated else tests
                return call("and" if quantifier == "ALL" else "or", *tests)
            pattern = self.value()
            result = call(name, left, pattern, *([s.Value(self.string(), t.STRING)] if self.accept("ESCAPE") else ()))
        return call("not", result) if is_negated else result

    def _primary(self) -> s.Expression:
        first, word, following = self.position, self.word, self.peek()
        if word is NUMBER:
            return self.number()
        if word is STRING:
            return s.Value(self.string(), t.STRING)
        if word == "(":
            return self._in_brackets()
        if word == "*":
            return self._star((), first)
        if self.accept("?"):
            return s.Parameter(self._question_marks[first], self.place(first))
        if self.accept(":"):
            return s.Parameter(self.name(), self.place(first))
        if not self.is_name() or (word in _NEVER_AN_OPERAND and following not in (*_POWERS, ",", ")", "FROM", END)):
            self.fail("an expression")
        if word in _CONSTANTS:
            self.take()
            return _CONSTANTS[word]
        if word == "CASE" and following not in (",", ")", "FROM", END):
            return self._case()
        if following is STRING and word in TYPED_LITERALS:
            return self.typed_literal()
        if self.is_interval():
            return self.interval()
        if following == "->":
            names = (self.name(),)
            self.take()
            return s.Lambda(names, self.expression())
        parts = [self.take()]
        while self.accept("."):
            if self.word == "*":
                return self._star(tuple(parts), first)
            parts.append(self.name())
        if self.word == "(":
            return self.call(".".join(parts).lower(), first)
        return s.Name(tuple(parts), self.place(first))

    def _star(self, qualifier: tuple[str, ...], first: int) -> s.Star:
        self.expect("*")
        excepted: tuple[s.Name, ...] = ()
        if self.word == "EXCEPT" and self.peek() == "(" and not self.at_query(2):
            self.take()
            excepted = self.bracketed(lambda: s.Name(self.dotted_name(), self.place(first)))
        return s.Star(qualifier, excepted, place=self.place(first))

    def _in_brackets(self) -> s.Expression:
        first = self.position
        items = self.bracketed(self._argument)
        if self.accept("->"):
            names = [item.parts[0] if isinstance(item, s.Name) else self.fail("a lambda's names") for item in items]
            return s.Lambda(tuple(names), self.expression())
        if not items:
            self.fail("an expression")
        return items[0] if len(items) == 1 else s.Call("struct", items, self.place(first), is_row=True)

    def _argument(self) -> s.Expression:
        first = self.position
        if not self.at_query():
            value = self.expression()
            if self.accept("AS") or (self.is_name() and self.peek() in (",", ")")):
                return s.Alias(value, (self.name(),))
            if not (isinstance(value, s.Subquery) and self.word in CLAUSES):
                return value
            self.move_to(first)  # the subquery was the first part of a longer one
        return s.Subquery("scalar", self.query(), (), self.place(first))

    def _case(self) -> s.Call:
        first = self.position
        self.take()
        subject = None if self.word == "WHEN" else self.expression()
        parts: list[s.Expression] = []
        while self.accept("WHEN"):
            test = self.expression()
            self.expect("THEN")
            parts += test if subject is None else s.Call("=", (subject, test), self.place(first)), self.expression()
        if not parts:
            self.fail("WHEN")
        if self.accept("ELSE"):
            parts.append(self.expression())
        self.expect("END")
        return s.Call("when", tuple(parts), self.place(first))

    def call(self, name: str, first: int) -> s.Expression:
        self.expect("(")
        if special := self._keyword_call(name, first):
            return special
        is_distinct = self.peek() not in (",", ")") and self.accept_any(("DISTINCT", "ALL")) == "DISTINCT"
        arguments: list[s.Expression] = []
        named: list[tuple[str, s.Expression]] = []
        while self.word != ")" and (not (arguments or named) or self.accept(",")):
            if self.peek() == "=>":
                key = self.name()
                self.take()
                named.append((key, self._table_argument() or self._argument()))
            else:
                arguments.append(self._table_argument() or self._argument())
        ignores_nulls = self._null_treatment()
        self.expect(")")
        if name in _UNIT_FUNCTIONS and len(arguments) == 3 and isinstance(unit := arguments[0], s.Name):
            name, arguments[0] = _UNIT_FUNCTIONS[name], s.Value(unit.parts[0].upper(), t.STRING)
        within, condition = tuple[s.Order, ...](), None
        if self.accept("WITHIN", "GROUP", "(", "ORDER", "BY"):
            within = self.orders()
            self.expect(")")
        if self.accept("FILTER", "(", "WHERE"):
            condition = self.expression()
            self.expect(")")
        ignores_nulls = self._null_treatment() if ignores_nulls is None else ignores_nulls
        call = s.Call(
            name, tuple(arguments), self.place(first), is_distinct, condition, ignores_nulls, within, tuple(named)
        )
        return s.Over(call, self.window(), self.place(first)) if self.accept("OVER") else call

    def _table_argument(self) -> s.TableArgument | None:
        if not (self.word == "TABLE" and self.at_query()):
            return None
        self.take()
        is_bracketed, first = self.accept("("), self.position
        query = self.query() if self.at_query() else s.TableName(self.dotted_name(), self.place(first))
        self.expect(*[")"] * is_bracketed)

        def keys(item: Callable[[], T]) -> tuple[T, ...]:
            return self.bracketed(item) if self.word == "(" else (item(),)

        partition: tuple[s.Expression, ...] | None = () if self.accept("WITH", "SINGLE", "PARTITION") else None
        if self.accept("PARTITION", "BY") or self.accept("DISTRIBUTE", "BY"):
            partition = keys(self.expression)
        is_ordered = partition is not None and (self.accept("ORDER", "BY") or self.accept("SORT", "BY"))
        return s.TableArgument(query, partition, keys(self.order) if is_ordered else ())

    def _null_treatment(self) -> bool | None:
        return True if self.accept("IGNORE", "NULLS") else False if self.accept("RESPECT", "NULLS") else None

    def _keyword_call(self, name: str, first: int) -> s.Expression | None:
        """The calls whose arguments are separated by keywords. Takes nothing if this is an ordinary call."""
        arguments: list[s.Expression]
        if name in ("cast", "try_cast"):
            value = self.expression()
            self.expect("AS")
            kind = read_type(self)
            self.expect(")")
            return s.Cast(value, kind, name == "try_cast", self.place(first))
        if name == "exists" and (self.at_query() or (self.word == "(" and self.at_query(1))):
            query = self.query()
            self.expect(")")
            return s.Subquery("exists", query, (), self.place(first))
        if name == "extract" and self.peek() == "FROM":
            arguments = [s.Value(self.take(), t.STRING)]
            self.take()
            arguments.append(self.value())
        elif name in ("trim", "substring", "substr", "position", "overlay") and self._has_keyword():
            side = self.accept_any(("BOTH", "LEADING", "TRAILING")) if name == "trim" else None
            name = {"LEADING": "ltrim", "TRAILING": "rtrim", "position": "locate"}.get(side or name, name)
            arguments = [] if self.word == "FROM" else [self.value()]
            while self.accept_any(("FROM", "FOR", "IN", "PLACING", ",")):
                arguments.append(self.value())
        else:
            return None
        self.expect(")")
        return s.Call(name, tuple(arguments), self.place(first))

    def _has_keyword(self) -> bool:
        """Whether the first argument of this call ends at a keyword."""
        depth = 0
        for position in range(self.position, len(self.words)):
            word = self.words[position]
            if not depth and word in ("FROM", "IN", "PLACING", ",", ")"):
                return word not in (",", ")")
            depth += (word in ("(", "CASE")) - (word in (")", "END"))
        return False

    def order(self) -> s.Order:
        value = self.expression()
        ascending = self.accept_any(("ASC", "DESC")) != "DESC"
        nulls_first = self.accept("NULLS", "FIRST") or (not self.accept("NULLS", "LAST") and ascending)
        return s.Order(value, ascending, nulls_first)

    def orders(self) -> tuple[s.Order, ...]:
        return tuple(self.separated(self.order))

    def expressions(self) -> tuple[s.Expression, ...]:
        return tuple(self.separated(self.expression))

    def window(self) -> s.WindowSpec | str:
        if not self.accept("("):
            return self.name()
        window: s.WindowSpec | str
        if self.is_name() and self.peek() == ")":
            window = self.name()
        else:
            is_cut = any(self.accept(word, "BY") for word in ("PARTITION", "DISTRIBUTE", "CLUSTER"))
            partition = self.expressions() if is_cut else ()
            order = self.orders() if self.accept("ORDER", "BY") or self.accept("SORT", "BY") else ()
            window = s.WindowSpec(partition, order, self._frame())
        self.expect(")")
        return window

    def _frame(self) -> s.Frame | None:
        unit = self.accept_any(("ROWS", "RANGE"))
        if not unit:
            return None
        if not self.accept("BETWEEN"):
            return s.Frame(unit == "ROWS", self._edge("PRECEDING"), CURRENT_ROW)
        start = self._edge("PRECEDING")
        self.expect("AND")
        return s.Frame(unit == "ROWS", start, self._edge("FOLLOWING"))

    def _edge(self, open_end: str) -> s.Expression | None:
        first = self.position
        if self.accept("UNBOUNDED"):
            self.expect(open_end)
            return None
        if self.accept("CURRENT", "ROW"):
            return CURRENT_ROW
        offset = self.value()
        if self.accept("PRECEDING"):
            return s.Call("negative", (offset,), self.place(first))
        self.expect("FOLLOWING")
        return offset
