"""Stages that make, change and select features."""

from .assembling import *
from .buckets import *
from .categories import *
from .formulas import *
from .neighbours import *
from .scalers import *
from .selectors import *
from .text import *
from .word_vectors import *
