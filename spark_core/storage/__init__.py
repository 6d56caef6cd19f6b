"""Rows at rest: blocks, the memory budget that they count against, and the scratch files that they spill to."""

from .blocks import Block, BlockWriter, Segment
from .frames import BlockLost
from .scratch import Scratch
from .store import BlockStore, Budget
from .workspace import Cancelled, NeedsWorker, Workspace

__all__ = [
    "Block",
    "BlockLost",
    "BlockStore",
    "BlockWriter",
    "Budget",
    "Cancelled",
    "NeedsWorker",
    "Scratch",
    "Segment",
    "Workspace",
]
