"""Mixins that give users' own stages a usual param and its getter."""

from typing import Any

from . import Param, Params, TypeConverters
from .declaring import capitalized, getter, new_param, usual_default

_SHARED = """aggregationDepth blockSize checkpointInterval collectSubModels distanceMeasure elasticNetParam
featuresCol fitIntercept handleInvalid inputCol inputCols intermediateStorageLevel labelCol loss maxBlockSizeInMB
maxIter numFeatures outputCol outputCols parallelism predictionCol probabilityCol rawPredictionCol regParam
relativeError seed solver standardization stepSize threshold thresholds tol validationIndicatorCol varianceCol
weightCol"""
_DEFAULTS = {"distanceMeasure": "euclidean", "solver": "auto", "threshold": 0.5}
_DEFAULTS |= dict.fromkeys(("checkpointInterval", "maxIter", "regParam", "tol"))


def _mixin(name: str) -> Any:
    def initialize(self: Any) -> None:
        super(made, self).__init__()
        if (default := _DEFAULTS.get(name, usual_default(self, name))) is not None:
            self._setDefault(**{name: default})

    members = {name: new_param(name), f"get{capitalized(name)}": getter(name), "__init__": initialize}
    made: Any = type(f"Has{capitalized(name)}", (Params,), members | {"__module__": __name__})
    return made


MIXINS = {name: _mixin(name) for name in _SHARED.split()}
globals().update({own.__name__: own for own in MIXINS.values()})
__all__ = ["Param", "Params", "TypeConverters", *[own.__name__ for own in MIXINS.values()]]  # noqa: PLE0604
