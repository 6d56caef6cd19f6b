"""The scheduler's settings, and whose turn it is when several jobs want a slot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, TypeVar

from spark_core.errors import PySparkValueError
from spark_core.settings import Settings, parse_count, parse_scheduler_mode
from spark_core.sources.paths import local_path

from .events import Job

POOL = "spark.scheduler.pool"


class Pool(NamedTuple):
    weight: int = 1
    min_share: int = 0
    is_fair: bool = False  # among its own stages


class Policy(NamedTuple):
    max_failures: int = 1
    pools: Mapping[str, Pool] | None = None  # None is first come, first served
    locality_wait: float = 0
    speculation: bool = False
    quantile: float = 0.9
    multiplier: float = 3
    least_runtime: float = 0.1


class _Contender(Protocol):
    jobs: list[Job]
    busy: int


R = TypeVar("R", bound=_Contender)


def in_turn(runs: list[R], policy: Policy) -> Iterable[R]:
    """Pools below their least share come first, and then those with the fewest tasks for their weight."""
    if len(runs) == 1:
        return runs
    runs.sort(key=lambda run: run.jobs[0].id)
    if (pools := policy.pools) is None:
        return runs
    members: dict[str, list[R]] = {}
    for run in runs:
        members.setdefault(run.jobs[0].properties.get(POOL, "default"), []).append(run)

    def rank(name: str) -> tuple[bool, float]:
        pool, busy = pools.get(name, Pool()), sum(run.busy for run in members[name])
        return (False, busy / pool.min_share) if busy < pool.min_share else (True, busy / pool.weight)

    return [
        run
        for name in sorted(members, key=rank)
        for run in sorted(members[name], key=lambda run: run.busy * pools.get(name, Pool()).is_fair)
    ]


def pools_of(settings: Settings) -> dict[str, Pool] | None:
    if settings.scheduler_mode != "FAIR":
        return None
    return read_pools(local_path(settings.pools_file)) if settings.pools_file else {}


def read_pools(path: str) -> dict[str, Pool]:
    from xml.etree import ElementTree

    try:
        return {
            pool.get("name", ""): Pool(
                parse_count(pool.findtext("weight", "1")),
                int(pool.findtext("minShare", "0")),
                parse_scheduler_mode(pool.findtext("schedulingMode", "FIFO")) == "FAIR",
            )
            for pool in ElementTree.parse(path).iter("pool")
        }
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise PySparkValueError(f"spark.scheduler.allocation.file {path} cannot be read: {error}.") from None
