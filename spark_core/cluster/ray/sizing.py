"""How large an application's executors are, and how many the nodes have room for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from spark_core.clustersettings import ClusterSettings

# Of the memory that Ray has for tasks. The rest is for users' own objects and the workers' interpreters.
_MEMORY_SHARE = 0.8
# For a cluster that has no node with cores yet.
_MEMORY_OF_A_CORE = 1 << 30


class Machine(NamedTuple):
    id: str
    cores: int
    memory: float


def machines_in(nodes: Iterable[dict[str, Any]]) -> list[Machine]:
    """The live nodes that run tasks, from what `ray.nodes` gives."""
    return [
        Machine(node["NodeID"], int(node["Resources"]["CPU"]), node["Resources"].get("memory", 0))
        for node in nodes
        if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
    ]


class Size(NamedTuple):
    """All executors are alike, so a task does the same wherever it runs."""

    cores: int
    memory: int
    reserved_memory: int  # Ray is told only of memory that the user has asked for

    @classmethod
    def of(cls, settings: ClusterSettings, machines: list[Machine]) -> "Size":
        cores = settings.cores or min((own.cores for own in machines), default=1)
        cores = min(cores, settings.most_cores or cores)
        each = min((_MEMORY_SHARE * own.memory / own.cores for own in machines), default=_MEMORY_OF_A_CORE)
        return cls(cores, settings.memory or int(each * cores), settings.memory or 0)

    def count_in(self, machines: Iterable[Machine]) -> int:
        return sum(int(min(own.cores // self.cores, own.memory // max(1, self.reserved_memory))) for own in machines)
