"""SQL text as tokens, and a cursor over them for the grammars of types and of queries."""

import re
from collections.abc import Callable, Container
from typing import NoReturn, TypeVar

from spark_core.errors import ParseException
from spark_core.errors.places import InQuery, at

T = TypeVar("T")

# Brackets, calls and subqueries inside each other. Written queries stay far below this.
MAX_NESTING = 1000
# The word of a token that is no keyword or symbol. None of these can be written in a query.
QUOTED, STRING, NUMBER, END = "a quoted name", "a string", "a number", "the end"

_TOKEN = re.compile(
    r"""(?:\s+|--(?:\\\n|[^\r\n])*)*+(?:
      (?P<string>[rR]'[^']*'|[rR]"[^"]*"|'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")
    | (?P<name>[^\W\d]\w*)
    | (?P<number>(?>(?:\d+\.\d*|\.\d+|\d+)(?:[eE][-+]?\d+)?)(?i:bd|[lsydf])?(?!\w))
    | (?P<word>\w+)
    | (?P<quoted>`(?:[^`]|``)*+`)
    | (?P<comment>/\*(?!\+))
    | (?P<symbol>/\*\+|\*/|<=>|<>|<=|>=|==|!=|!<|!>|\|\||\|>|->|=>|::|<<|[-+*/%=<>!~&|^().,;:?\[\]{}@])
    | (?P<end>\Z)
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ESCAPE = r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([01][0-7]{2})|(.))|"
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


def _unescaped(match: re.Match[str]) -> str:
    short, long, octal, other = match.groups()
    if short or long or octal:
        return chr(min(int(octal, 8) if octal else int(short or long, 16), 0x10FFFF))
    return _ESCAPED.get(other, other) if other else match[0][0]


def _string_value(text: str) -> str:
    if text[0] in "rR":
        return text[2:-1]
    value = re.sub(_ESCAPE + text[0] * 2, _unescaped, text[1:-1], flags=re.DOTALL)
    return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Tokens:
    """`word` is the next token: a keyword or bare name in upper case, a symbol, or one of the kinds above."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[str] = []
        self.values: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self._bare: set[int] = set()
        self._scan()
        self.move_to(0)

    def _scan(self) -> None:
        text, position, depth = self.text, 0, 0
        while True:
            match = _TOKEN.match(text, position)
            assert match is not None
            kind = match.lastgroup or ""
            word = value = match[kind]
            start, position = match.span(kind)
            if kind in ("name", "word"):
                word = value.upper()
                self._bare.add(len(self.words))
            elif kind == "symbol":
                depth += (value in "([") - (value in ")]")
                if depth > MAX_NESTING:
                    raise self._refusal(
                        f"Brackets are nested more than {MAX_NESTING} deep.", start, "FAILED_TO_PARSE_TOO_COMPLEX"
                    )
            elif kind == "number":
                word = NUMBER
            elif kind == "string":
                word, value = STRING, _string_value(value)
            elif kind == "quoted":
                word, value = QUOTED, value[1:-1].replace("``", "`")
            elif kind == "comment":
                position = self._end_of_comment(start)
                continue
            elif kind == "end":
                self.words += [END] * 4
                self.values += [""] * 4
                self._spans += [(start, start)] * 4
                return
            else:
                word = f"a {value} that is never closed" if value in "'\"`" else f"the character {value}"
            self.words.append(word)
            self.values.append(value)
            self._spans.append((start, position))

    def _end_of_comment(self, start: int) -> int:
        depth = 0
        for edge in _COMMENT_EDGE.finditer(self.text, start):
            depth += 1 if edge[0] == "/*" else -1
            if not depth:
                return edge.end()
        raise self._refusal("This comment is never closed.", start, "UNCLOSED_BRACKETED_COMMENT")

    def _refusal(self, message: str, start: int, condition: str) -> ParseException:
        return ParseException(at(InQuery(self.text, start, start + 1), message), condition)

    def move_to(self, position: int) -> None:
        self.position, self.word = position, self.words[position]

    def peek(self, ahead: int = 1) -> str:
        return self.words[self.position + ahead]

    def next_of(self, word: str) -> int:
        """The position where this word comes next, or that of the end."""
        return next(at for at in range(self.position, len(self.words)) if self.words[at] in (word, END))

    def take(self) -> str:
        """The next token as it was written, or the value of a string or a quoted name."""
        if self.word is END:
            self.fail("more")
        self.position += 1
        self.word = self.words[self.position]
        return self.values[self.position - 1]

    def accept(self, *words: str) -> bool:
        """Takes these words if they come next, in this order."""
        if self.word != words[0] or tuple(self.words[self.position : self.position + len(words)]) != words:
            return False
        self.move_to(self.position + len(words))
        return True

    def accept_any(self, words: Container[str]) -> str | None:
        word = self.word
        if word not in words:
            return None
        self.take()
        return word

    def expect(self, *words: str) -> None:
        for word in words:
            if not self.accept(word):
                self.fail(word)

    def is_name(self, ahead: int = 0) -> bool:
        return self.position + ahead in self._bare or self.peek(ahead) is QUOTED

    def touches_next(self) -> bool:
        return self._spans[self.position][1] == self._spans[self.position + 1][0]

    def name(self) -> str:
        return self.take() if self.is_name() else self.fail("a name")

    def dotted_name(self) -> tuple[str, ...]:
        return tuple(self.separated(self.name, "."))

    def string(self) -> str:
        parts = [self.take() if self.word is STRING else self.fail(STRING)]
        while self.word is STRING:
            parts.append(self.take())
        return "".join(parts)

    def integer(self) -> int:
        return int(self.take()) if self.values[self.position].isdigit() else self.fail("a whole number")

    def separated(self, item: Callable[[], T], separator: str = ",") -> list[T]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def bracketed(self, item: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = () if self.word == ")" else tuple(self.separated(item))
        self.expect(")")
        return items

    def finish(self) -> None:
        while self.accept(";"):
            pass
        if self.word is not END:
            self.fail(END)

    def place(self, first: int) -> InQuery:
        """From this token to the last one taken."""
        return InQuery(self.text, self._spans[first][0], self._spans[max(first, self.position - 1)][1])

    def fail(self, wanted: str) -> NoReturn:
        found = self.word if " " in self.word else repr(self.values[self.position])
        raise self.error(f"Expected {wanted}, and found {found}.", "PARSE_SYNTAX_ERROR")

    def error(self, message: str, condition: str, first: int | None = None) -> ParseException:
        return ParseException(at(self.place(self.position if first is None else first), message), condition)
