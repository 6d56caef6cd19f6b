"""The sets of keys that ROLLUP and CUBE stand for. Each member is the positions of keys that go together."""

from collections.abc import Sequence
from itertools import product

from spark_core.errors import AnalysisException

MOST_CUBE_MEMBERS = 16


def rollup(members: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    return [sum(members[:count], ()) for count in range(len(members), -1, -1)]


def cube(members: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    if len(members) > MOST_CUBE_MEMBERS:
        raise AnalysisException(f"A cube has at most {MOST_CUBE_MEMBERS} keys.", "GROUPING_SIZE_LIMIT_EXCEEDED")
    return [sum(chosen, ()) for chosen in product(*[(member, ()) for member in members])]
