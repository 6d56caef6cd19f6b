"""The one actor class. It is pickled by value and imports nothing of ours, so any node can say what it has."""

from typing import Any

import ray


def _shell() -> Any:
    class SparkCore:
        def introduce(self) -> dict[str, str]:
            import platform

            try:
                from spark_core.version import RELEASE as release  # noqa: N811
            except ImportError:
                release = "missing"
            return {
                "node": ray.get_runtime_context().get_node_id(),
                "host": ray.util.get_node_ip_address(),
                "name": platform.node(),
                "versions": "Python {}.{} and spark-core {}".format(*platform.python_version_tuple()[:2], release),
            }

        def wait(self) -> None:
            """Never returns, so the driver hears at once when this process is gone."""
            import threading

            threading.Event().wait()

        def become(self, module: str, name: str, *arguments: Any) -> None:
            import importlib

            self._inner = getattr(importlib.import_module(module), name)(*arguments)

        def call(self, method: str, *arguments: Any) -> Any:
            return getattr(self._inner, method)(*arguments)

    return SparkCore


def new_actor_class() -> Any:
    """Its actors belong to the driver that starts them, and Ray ends them when that ends."""
    return ray.remote(enable_task_events=False)(_shell())
