"""Finds the cluster that a master names, or starts one, and connects this process to it."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
from typing import Any

import ray
from ray._private import ray_constants, services, worker

from spark_core.errors import PySparkRuntimeError

from . import safety

_ANSWER_SECONDS = 3


def host_of(address: str) -> str:
    return address.removeprefix("ray://").rpartition(":")[0]


def answers(address: str) -> bool:
    try:
        socket.create_connection(
            (host_of(address).strip("[]"), int(address.rpartition(":")[2])), _ANSWER_SECONDS
        ).close()
    except (OSError, ValueError):
        return False
    return True


def address_of(master: str) -> str | None:
    """None if the master is `ray` and no cluster is named or running."""
    named = master if master != "ray" else os.environ.get("RAY_ADDRESS", "")
    if named == "local":
        return None
    if named not in ("", "auto"):
        if not answers(named):
            raise PySparkRuntimeError(f"No Ray cluster answers at {named}.")
        return named
    latest = services.find_bootstrap_address(None)
    found = latest if latest and answers(latest) else next(filter(answers, services.find_gcs_addresses()), None)
    if found is None and named:
        raise PySparkRuntimeError("RAY_ADDRESS is `auto`, but no Ray node runs on this machine.")
    return found


class Connection:
    """A program that has called `ray.init` itself keeps its connection."""

    def __init__(self, master: str) -> None:
        self._is_ours = not ray.is_initialized()
        address = address_of(master) if self._is_ours else None
        if self._is_ours:
            self._connect(address)
        self.address: str = address or ray.get_runtime_context().gcs_address

    def _connect(self, address: str | None) -> None:
        options: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
        # A driver has a server of its own, which must listen where the cluster does.
        ray_constants.ENABLE_RAY_CLUSTER = address is not None and not safety.is_loopback(host_of(address))
        variables = {"RAY_USAGE_STATS_ENABLED": "0", safety.ROUTABLE: str(int(ray_constants.ENABLE_RAY_CLUSTER))}
        if address is None:
            safety.make_token()
            variables |= safety.node_environment("127.0.0.1")
            options |= {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
        handler = signal.getsignal(signal.SIGTERM)
        try:
            with safety.environment(variables):
                ray.init(address or "local", **options)
        except Exception as error:
            ray.shutdown()
            raise PySparkRuntimeError(f"Cannot use the Ray cluster at {address or '127.0.0.1'}: {error}") from None
        finally:
            if sys.excepthook is worker.custom_excepthook:  # which waits for the head before it prints anything
                sys.excepthook = worker.normal_excepthook
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, handler)

    def close(self) -> None:
        if self._is_ours:
            ray.shutdown()
