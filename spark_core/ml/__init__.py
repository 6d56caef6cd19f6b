"""Machine learning on DataFrames, with the API of `pyspark.ml`."""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(("Estimator", "Model", "PredictionModel", "Predictor", "Transformer", "UnaryTransformer"), "base"),
    **dict.fromkeys(("Pipeline", "PipelineModel"), "pipeline"),
}
_MODULES = (
    "classification", "clustering", "evaluation", "feature", "fpm", "functions", "linalg", "param", "recommendation",
    "regression", "stat", "tuning", "util",
)  # fmt: skip
__all__ = [*_HOMES, *_MODULES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in ("image", "ImageSchema", "TorchDistributor"):
        raise NotImplementedError(f"pyspark.ml.{name} is not built.")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
