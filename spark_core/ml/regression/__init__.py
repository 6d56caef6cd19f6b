"""Regressions, their models and their summaries."""

from ..predictors import RegressionModel as RegressionModel
from .generalized import *
from .isotonic import *
from .linear import *
from .trees import *
