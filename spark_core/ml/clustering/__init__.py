"""Clusterings, their models and their summaries."""

from .centres import *
from .mixtures import *
from .power_iteration import *
from .topics import *
