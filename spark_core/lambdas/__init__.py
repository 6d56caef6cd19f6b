"""Turns Python functions into expressions. CPython defines the answer: what cannot match it is declined."""

from .chain import Chain, Outcome, Step, compile_chain, compile_function
from .declined import Declined
from .run import Captured

__all__ = ["Captured", "Chain", "Declined", "Outcome", "Step", "compile_chain", "compile_function"]
