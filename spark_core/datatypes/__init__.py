"""SQL types, how they lie in columns, and the way to and from Python, Arrow and pandas values."""

from .types import *  # noqa: F403
