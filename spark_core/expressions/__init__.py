"""Typed expressions, the functions that they call, and their evaluation over batches."""

from .lowering import compile_items, compile_value
from .registry import FUNCTIONS, Function
from .tree import Call, Constant, Expression, Field, If, Input, Let, Struct

__all__ = [
    "FUNCTIONS",
    "Call",
    "Constant",
    "Expression",
    "Field",
    "Function",
    "If",
    "Input",
    "Let",
    "Struct",
    "compile_items",
    "compile_value",
]
