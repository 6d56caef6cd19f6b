"""Labelled points in files, and columns between the two kinds of vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.ml import linalg
from spark_core.ml.engine.columns import column_of
from spark_core.ml.util import active_session
from spark_core.sql import DataFrame

from ._bridge import labelled_frame, lacking
from .linalg import MatrixUDT, SparseVector, Vectors, VectorUDT
from .regression import LabeledPoint

__getattr__ = lacking("util", "LinearDataGenerator")


def _converter(old: Any, new: Any) -> Any:
    def convert(dataset: DataFrame, *cols: str) -> DataFrame:
        names = cols or [own.name for own in dataset.schema if own.dataType == old]
        return dataset.withColumns({name: column_of(dataset, name).cast(new.sqlType()).cast(new) for name in names})

    return staticmethod(convert)


def _point(line: str) -> LabeledPoint:
    label, _, features = line.strip()[1:-1].partition(",")
    return LabeledPoint(float(label), Vectors.parse(features))


class MLUtils:
    convertVectorColumnsToML = _converter(VectorUDT(), linalg.VectorUDT())
    convertVectorColumnsFromML = _converter(linalg.VectorUDT(), VectorUDT())
    convertMatrixColumnsToML = _converter(MatrixUDT(), linalg.MatrixUDT())
    convertMatrixColumnsFromML = _converter(linalg.MatrixUDT(), MatrixUDT())

    @staticmethod
    def loadLibSVMFile(sc: Any, path: str, numFeatures: int = -1, minPartitions: int | None = None) -> Any:
        df = active_session().read.load(path, "libsvm", numFeatures=numFeatures)
        return df.rdd.map(lambda row: LabeledPoint(*row))

    @staticmethod
    def saveAsLibSVMFile(data: Any, dir: str) -> None:  # noqa: A002
        labelled_frame(data).write.save(dir, "libsvm")

    @staticmethod
    def loadLabeledPoints(sc: Any, path: str, minPartitions: int | None = None) -> Any:
        return sc.textFile(path, minPartitions).map(_point)

    @staticmethod
    def loadVectors(sc: Any, path: str) -> Any:
        return sc.textFile(path).map(Vectors.parse)

    @staticmethod
    def appendBias(data: Any) -> Any:
        if isinstance(own := Vectors.fromML(data), SparseVector):
            return SparseVector(own.size + 1, np.append(own.indices, own.size), np.append(own.values, 1))
        return Vectors.dense(np.append(own.toArray(), 1))
