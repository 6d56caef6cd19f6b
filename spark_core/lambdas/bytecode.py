"""The bytecode of Python 3.11 to 3.13 in one form: blocks of stack instructions, in an order fit for execution.

An instruction's name is that of the method of `Frame` that runs it.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from types import CodeType
from typing import Any, NamedTuple

from .declined import Declined

VERSION = sys.version_info[:2]
NEWEST_VERSION = (3, 13)
OPERATORS = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
CONVERSIONS = (None, str, repr, ascii)

# fmt: off
IGNORED = {
    "NOP", "RESUME", "PRECALL", "COPY_FREE_VARS", "END_SEND", "GET_YIELD_FROM_ITER", "KW_NAMES",
}
# These keep their argument.
RENAMED = {
    "LOAD_FAST": "load", "LOAD_FAST_CHECK": "load", "LOAD_CLOSURE": "load", "STORE_FAST": "store",
    "DELETE_FAST": "delete", "LOAD_FAST_AND_CLEAR": "save", "MAKE_CELL": "make_cell", "LOAD_DEREF": "load_cell",
    "STORE_DEREF": "store_cell", "POP_TOP": "pop", "POP_EXCEPT": "pop", "PUSH_NULL": "null", "COPY": "copy",
    "SWAP": "swap", "TO_BOOL": "to_bool", "UNARY_NOT": "negate", "IS_OP": "identical", "CONTAINS_OP": "contains",
    "BINARY_SUBSCR": "subscript", "STORE_SUBSCR": "store_subscript", "DELETE_SUBSCR": "delete_subscript",
    "BUILD_TUPLE": "build_tuple", "BUILD_LIST": "build_list", "BUILD_SET": "build_set", "BUILD_MAP": "build_dict",
    "BUILD_CONST_KEY_MAP": "build_keyed_dict", "BUILD_STRING": "build_string", "BUILD_SLICE": "build_slice",
    "LIST_TO_TUPLE": "list_to_tuple", "UNPACK_SEQUENCE": "unpack", "UNPACK_EX": "unpack_starred",
    "GET_ITER": "start_iteration", "CALL_FUNCTION_EX": "call_unpacked", "CALL_KW": "call_with_names",
    "SET_FUNCTION_ATTRIBUTE": "set_function_attribute", "RETURN_VALUE": "leave", "YIELD_VALUE": "produce",
    "RAISE_VARARGS": "throw", "RERAISE": "rethrow", "PUSH_EXC_INFO": "enter_handler",
    "CHECK_EXC_MATCH": "match_exception",
}
UNARY = {"UNARY_NEGATIVE": "__neg__", "UNARY_POSITIVE": "__pos__", "UNARY_INVERT": "__invert__"}
INTRINSICS = {5: ("unary", "__pos__"), 6: ("list_to_tuple", 0)}
# A method of the container that lies as deep in the stack as the argument says, and its number of arguments.
ADDERS = {
    "LIST_APPEND": ("append", 1), "LIST_EXTEND": ("extend", 1), "SET_ADD": ("add", 1), "SET_UPDATE": ("update", 1),
    "MAP_ADD": ("__setitem__", 2), "DICT_UPDATE": ("update", 1), "DICT_MERGE": ("merge keywords", 1),
}
REFUSALS = {
    "STORE_GLOBAL": "it assigns to a global variable", "DELETE_GLOBAL": "it deletes a global variable",
    "STORE_ATTR": "it assigns to an attribute", "DELETE_ATTR": "it deletes an attribute",
    "BEFORE_WITH": "it has a `with` statement", "LOAD_BUILD_CLASS": "it defines a class",
}
# fmt: on
JUMPS = {"jump", "jump_if", "jump_unless", "next_item"}
ENDINGS = {"jump", "leave", "throw", "rethrow"}


class Instruction(NamedTuple):
    name: str
    argument: Any  # of a jump: its target
    offset: int


class Handler(NamedTuple):
    block: Block
    depth: int  # of the stack
    pushes_offset: bool


class Block:
    """Instructions that are entered at the top and share one exception handler."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.following: Block | None = None
        self.handler: Handler | None = None
        self.successors: list[Block] = []
        self.order = -1
        self.live: frozenset[int] = frozenset()  # the variables that may be read before they are next assigned
        self.loop: set[Block] = set()  # if this is the head of a loop, all of its blocks

    @property
    def is_for(self) -> bool:
        return bool(self.instructions) and self.instructions[0].name == "next_item"

    @cached_property
    def body(self) -> list[Block]:
        return sorted(self.loop - {self}, key=lambda block: block.order)

    @cached_property
    def is_protected(self) -> bool:
        """Whether an `except` or `finally` clause lies ahead, and not just the interpreter's own cleaning up."""
        handler = self.handler
        while handler and handler.block.instructions[0].name != "enter_handler":
            handler = handler.block.handler
        return handler is not None


def _translate(code: CodeType, name: str, arg: int, target: int, keywords: tuple[str, ...]) -> list[tuple[str, Any]]:
    if name in RENAMED:
        return [(RENAMED[name], arg)]
    if name in ("LOAD_CONST", "RETURN_CONST"):
        return [("constant", code.co_consts[arg])] + [("leave", 0)] * (name == "RETURN_CONST")
    if name == "LOAD_GLOBAL":
        return [("null", 0)] * (arg & 1) + [("load_global", code.co_names[arg >> 1])]
    if name in ("LOAD_ATTR", "LOAD_METHOD"):
        is_method, position = (name == "LOAD_METHOD", arg) if VERSION == (3, 11) else (arg & 1, arg >> 1)
        return [("attribute", code.co_names[position])] + [("null", 0)] * is_method
    if name == "CALL":
        return [("call", (arg, keywords))]
    if name == "BINARY_OP":
        return [("binary" if arg < len(OPERATORS) else "in_place", OPERATORS[arg % len(OPERATORS)])]
    if name == "COMPARE_OP":
        return [("compare", dis.cmp_op[arg >> {(3, 11): 0, (3, 12): 4}.get(VERSION, 5)])]
    if name.startswith("JUMP_IF"):
        return [("copy", 1), ("jump_if" if "TRUE" in name else "jump_unless", target), ("pop", 0)]
    if name.startswith("JUMP"):
        return [("jump", target)]
    if name.startswith("POP_JUMP"):
        test = [("constant", None), ("identical", 0)] if name.endswith("NONE") else []
        return [*test, ("jump_unless" if name.endswith(("FALSE", "NOT_NONE")) else "jump_if", target)]
    if name in ADDERS:
        return [("add_to", (*ADDERS[name], arg))]
    if name in UNARY:
        return [("unary", UNARY[name])]
    if name.count("_FAST") == 2:
        first, _, second, _ = name.lower().split("_")
        return [(first, arg >> 4), (second, arg & 15)]
    match name:
        case "FOR_ITER":
            return [("next_item", target)]
        case "END_FOR":  # `next_item` has dropped the iterator; from 3.13 a POP_TOP follows
            return [("null", 0)] if VERSION >= (3, 13) else []
        case "BINARY_SLICE" | "STORE_SLICE":
            return [("build_slice", 2), ("subscript" if name == "BINARY_SLICE" else "store_subscript", 0)]
        case "FORMAT_VALUE":
            return [("format", (CONVERSIONS[arg & 3], bool(arg & 4)))]
        case "CONVERT_VALUE":
            return [("format", (CONVERSIONS[arg], False))]
        case "FORMAT_SIMPLE" | "FORMAT_WITH_SPEC":
            return [("format", (None, name == "FORMAT_WITH_SPEC"))]
        case "MAKE_FUNCTION":
            flags = [flag for flag in (8, 4, 2, 1) if VERSION < (3, 13) and arg & flag]
            return [("make_function", 0), *[("set_function_attribute", flag) for flag in flags]]
        case "RETURN_GENERATOR":
            return [("null", 0)]
        case "SEND":
            return [("produce_all", 0), ("jump", target)]
        case "LOAD_ASSERTION_ERROR":
            return [("constant", AssertionError)]
        case "IMPORT_NAME" | "IMPORT_FROM":
            return [(name.lower(), code.co_names[arg])]
        case "CALL_INTRINSIC_1" if arg in INTRINSICS:
            return [INTRINSICS[arg]]
    return [("refuse", REFUSALS.get(name, f"it uses syntax that has no kernel ({name})"))]


def _decode(code: CodeType) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    raw = code.co_code
    offsets = [offset for offset in range(0, len(raw), 2) if raw[offset]]  # zeros are the interpreter's caches
    arg, start, keywords = 0, 0, ()
    for offset, end in zip(offsets, [*offsets[1:], len(raw)], strict=True):
        name, arg = dis.opname[raw[offset]], arg | raw[offset + 1]
        if name == "EXTENDED_ARG":
            arg <<= 8
            continue
        target = end + (-2 * arg if "BACKWARD" in name else 2 * arg)
        yield start, [] if name in IGNORED else _translate(code, name, arg, target, keywords)
        keywords = code.co_consts[arg] if name == "KW_NAMES" else () if name == "CALL" else keywords
        arg, start = 0, end


def _split(code: CodeType) -> Block:
    decoded = list(_decode(code))
    entries = dis.Bytecode(code).exception_entries if code.co_exceptiontable else []  # type: ignore[attr-defined]
    starts = {0, *[offset for entry in entries for offset in (entry.start, entry.end, entry.target)]}
    starts.update([argument for _, steps in decoded for name, argument in steps if name in JUMPS])
    starts.update([offset for offset, steps in decoded if steps and steps[0][0] == "next_item"])
    blocks = {start: Block() for start in starts}
    block = Block()

    def continue_in(following: Block, offset: int) -> Block:
        if not block.instructions or block.instructions[-1].name not in ENDINGS:
            block.following = following
        for entry in entries:
            if entry.start <= offset < entry.end:
                following.handler = Handler(blocks[entry.target], entry.depth, entry.lasti)
        return following

    for offset, steps in decoded:
        if offset in blocks:
            block = continue_in(blocks[offset], offset)
        for name, argument in steps:
            if block.instructions and block.instructions[-1].name in JUMPS | ENDINGS:
                block = continue_in(Block(), offset)
            block.instructions.append(Instruction(name, blocks[argument] if name in JUMPS else argument, offset))
    return blocks[0]


def _in_order(entry: Block) -> list[Block]:
    """The blocks that can be reached, each before its successors unless it jumps back."""
    finished: list[Block] = []
    seen = set()

    def visit(block: Block) -> None:
        seen.add(block)
        targets = [step.argument for step in block.instructions[-1:] if step.name in JUMPS]
        block.successors = [b for b in (block.handler and block.handler.block, *targets, block.following) if b]
        for successor in block.successors:
            if successor not in seen:
                visit(successor)
        finished.append(block)

    visit(entry)
    for order, block in enumerate(reversed(finished)):
        block.order = order
    return finished[::-1]


def _find_loops(blocks: list[Block]) -> None:
    for tail in blocks:
        if tail.is_for:
            tail.loop.add(tail)
        for head in tail.successors:
            if head.order <= tail.order:
                head.loop.add(head)
                waiting = [tail]
                while waiting:
                    if (block := waiting.pop()) not in head.loop:
                        head.loop.add(block)
                        waiting += [other for other in blocks if block in other.successors]


def _find_live_variables(blocks: list[Block]) -> None:
    changed = len(blocks) > 1
    while changed:
        changed = False
        for block in reversed(blocks):
            live = {slot for successor in block.successors for slot in successor.live}
            for name, argument, _ in reversed(block.instructions):
                if name == "store":
                    live.discard(argument)
                elif name in ("load", "save", "delete", "make_cell", "load_cell", "store_cell"):
                    live.add(argument)
            if block.handler:
                live |= block.handler.block.live
            if live != block.live:
                block.live, changed = frozenset(live), True


@lru_cache(maxsize=512)
def blocks_of(code: CodeType) -> list[Block]:
    if VERSION > NEWEST_VERSION:
        raise Declined(f"the bytecode of Python {VERSION[0]}.{VERSION[1]} is not supported")
    blocks = _in_order(_split(code))
    _find_loops(blocks)
    _find_live_variables(blocks)
    return blocks


def count_variables(code: CodeType) -> int:
    """Local variables come first, then the cells that are not parameters, then free variables."""
    return len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars)


def line_at(code: CodeType, offset: int) -> int:
    return next(islice(code.co_positions(), offset // 2, None))[0] or code.co_firstlineno
