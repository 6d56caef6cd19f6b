"""Executors and a shuffle service as Ray actors. Local masters import nothing from here."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec

from spark_core.clustersettings import ClusterSettings
from spark_core.errors import PySparkRuntimeError
from spark_core.scheduler.runner import Accumulate, Listener, Runner
from spark_core.settings import Settings


def require_ray() -> None:
    if find_spec("ray") is None:
        raise PySparkRuntimeError('A cluster needs Ray. Install the extra `ray`: pip install ".[ray]"')


def connected_runner(
    master: str,
    pairs: Mapping[str, str],
    settings: Settings,
    environment: dict[str, str],
    accumulate: Accumulate,
    listener: Listener,
) -> Runner:
    cluster = ClusterSettings(pairs)
    require_ray()
    from .runner import RayRunner

    return RayRunner(master, settings, cluster, environment, accumulate, listener)
