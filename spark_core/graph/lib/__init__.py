"""Algorithms of one's own, as messages along edges."""

from .aggregate_messages import AggregateMessages
from .pregel import Pregel

__all__ = ["AggregateMessages", "Pregel"]
