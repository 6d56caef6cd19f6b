"""Classifiers, their models and their summaries."""

from ..predictors import ClassificationModel as ClassificationModel
from ..predictors import ProbabilisticClassificationModel as ProbabilisticClassificationModel
from .bayes import *
from .linear import *
from .networks import *
from .one_vs_rest import *
from .summaries import *
from .trees import *
