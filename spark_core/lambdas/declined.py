"""The two ways in which symbolic execution stops."""


class Declined(Exception):
    """The function stays in CPython. `reason` completes the sentence "It is not compiled because ..."."""

    def __init__(self, reason: str, filename: str = "", line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.filename, self.line = reason, filename, line


class DeadEnd(Exception):
    """No row goes on from here: all have raised or failed."""
