"""Classifiers, their models and their summaries."""

from .bayes import *
from .linear import *
from .networks import *
from .one_vs_rest import *
from .summaries import *
from .trees import *
