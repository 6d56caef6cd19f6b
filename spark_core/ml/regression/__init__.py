"""Regressions, their models and their summaries."""

from .generalized import *
from .isotonic import *
from .linear import *
from .trees import *
