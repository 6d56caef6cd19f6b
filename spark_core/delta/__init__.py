"""What programs import as `delta`."""

from typing import Any

from .tables import DeltaTable

__all__ = ["DeltaTable", "configure_spark_with_delta_pip"]


def configure_spark_with_delta_pip(spark_session_builder: Any, extra_packages: list[str] | None = None) -> Any:  # noqa: ARG001
    """The builder as it is: there are no jars to fetch."""
    return spark_session_builder
