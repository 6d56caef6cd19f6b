"""Where older programs find the exceptions."""

from spark_core.errors import *  # noqa: F403


def is_remote() -> bool:
    """Whether this is a client of Spark Connect, which it never is."""
    return False
