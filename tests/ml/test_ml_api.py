"""Params, users' own stages, bad input, files and the RDD API."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import ml_cases as cases
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from spark_core import keyword_only
from spark_core.errors import IllegalArgumentException, OutputExists, PySparkException
from spark_core.ml.engine.columns import Input, compute
from spark_core.ml.linalg import Vectors
from spark_core.ml.param import Param, Params, TypeConverters
from spark_core.ml.param.shared import HasInputCol, HasOutputCol
from spark_core.ml.util import DefaultParamsReadable, DefaultParamsWritable
from spark_core.mllib import classification, clustering, evaluation, recommendation, regression, stat, tree, util
from spark_core.mllib.linalg.distributed import RowMatrix
from spark_core.sql import functions as F
from spark_core.sql.types import LongType

ml = cases.library("spark_core")
dense, NAN = ml.Vectors.dense, float("nan")


class Shift(ml.Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "What to add.", TypeConverters.toFloat)

    @keyword_only
    def __init__(self, inputCol=None, outputCol=None, by=None):
        super().__init__()
        self._setDefault(by=1)._set(**self._input_kwargs)

    def _transform(self, dataset):
        return dataset.withColumn(self.getOutputCol(), F.col(self.getInputCol()) + self.getOrDefault(self.by))


def test_params():
    stage = ml.LogisticRegression(maxIter=5.0).setThresholds([1, 3])
    assert (stage.getMaxIter(), stage.getThreshold(), stage.isSet("tol")) == (5, 0.75, False)
    assert stage.explainParam("maxIter").endswith("(default: 100, current: 5)")
    assert (stage.copy({stage.maxIter: 7}).getMaxIter(), stage.getMaxIter()) == (7, 5)
    assert inspect.signature(ml.KMeans).parameters["initMode"].default == "k-means||"
    with pytest.raises(TypeError, match="maxIter"):
        stage.setMaxIter("many")
    with pytest.raises(TypeError, match="maxIters"):
        ml.KMeans(maxIters=1)


def test_a_users_stage_is_tuned_saved_and_loaded(spark, tmp_path):
    df, shift = cases.table(spark, ml).select("x", F.expr("x + 3 AS label")), Shift(inputCol="x", outputCol="moved")
    stages = [
        shift,
        ml.VectorAssembler(inputCols=["moved"], outputCol="features"),
        ml.LinearRegression(fitIntercept=False),
    ]
    grid = ml.ParamGridBuilder().addGrid(shift.by, [1, 3, 5]).build()
    search = ml.CrossValidator(estimator=ml.Pipeline(stages=stages), estimatorParamMaps=grid, parallelism=2)
    model = search.setEvaluator(ml.RegressionEvaluator()).setCollectSubModels(True).fit(df)
    model.save(path := str(tmp_path / "model"))
    with pytest.raises(OutputExists):
        model.save(path)
    with pytest.raises(ValueError, match="cannot be saved"):
        ml.PipelineModel([ml.Params()]).write().overwrite().save(path)
    loaded = ml.CrossValidatorModel.load(path)
    assert (loaded.bestModel.stages[0].getOrDefault("by"), np.shape(loaded.subModels)) == (3, (3, 3))
    assert loaded.getEvaluator().evaluate(loaded.transform(df)) < 1e-9
    with pytest.raises(IllegalArgumentException, match="CrossValidatorModel, not a PipelineModel"):
        ml.PipelineModel.load(path)


@pytest.mark.parametrize(
    ("text", "row", "words"),
    [
        ("LogisticRegression()", (None, 1.0), "features has a null"),
        ("LogisticRegression()", (dense(1, NAN), 1.0), "features has the value nan"),
        ("LogisticRegression()", (dense(1, 2), 0.5), "label has the value 0.5"),
        ("LogisticRegression(regParam=-1)", (dense(1, 2), 1.0), "-1.0 as regParam"),
        ("LinearRegression()", (dense(1, 2), None), "label has a null"),
        ("LinearRegression(featuresCol='label')", (dense(1, 2), 1.0), "label must hold vectors"),
        ("LinearSVC()", (dense(1, 2), 2.0), "label has the value 2.0"),
        ("KMeans()", (dense(1, 2, 3), 1.0), "features has a vector of size 3"),
        ("GBTRegressor()", (dense(1), 1.0), "features has a vector of size 1"),
        ("NaiveBayes()", (dense(1, -1), 1.0), "features has the value -1.0"),
        ("StandardScaler(inputCol='feature')", (dense(1, 2), 1.0), "no column feature"),
        ("Pipeline(stages=[VectorAssembler(inputCols=['label'], outputCol='o')])", (dense(1, 2), None), "column label"),
        ("StringIndexer(inputCol='label')", (dense(1, 2), None), "label has a null"),
        ("LDA(optimizer='em')", (dense(1, 2), 1.0), "em is not built"),
    ],
)
def test_bad_input_is_named(spark, text, row, words):
    df = spark.createDataFrame([(dense(0, 1), 0.0), row], ["features", "label"])
    with pytest.raises(PySparkException, match=words):
        cases.make(text, ml).fit(df).transform(df).collect()


def test_unseen_labels_follow_handle_invalid(spark, column):
    model = ml.StringIndexer(inputCol="a", outputCol="b").fit(
        spark.createDataFrame(["x", "y", "y"], "string").toDF("a")
    )
    df = spark.createDataFrame(["x", "new", None], "string").toDF("a")
    failing, kept, skipped = (model.setHandleInvalid(own).transform(df) for own in ("error", "keep", "skip"))
    assert (column(kept.select("b")), column(skipped.select("b"))) == ([1, 2, 2], [1])
    assert column(failing.where("a = 'x'").select("b")) == [1]
    assert failing.select("a").count() == 3  # a column that nothing reads is not computed
    with pytest.raises(PySparkException, match="a has the unseen label new"):
        failing.collect()


def test_vectors_pass_through_udfs_pandas_and_files(spark, tmp_path, column):
    df = cases.table(spark, ml)
    scored = ml.LogisticRegression().fit(df).transform(df).select("label", "counts", "probability")
    rows = scored.collect()
    assert column(scored.select(F.udf(lambda own: float(own[1]), "double")("probability"))) == [
        row[2][1] for row in rows
    ]
    assert scored.toPandas()["counts"].tolist() == [row[1] for row in rows]
    assert column(scored.select(F.col("counts").cast("string"))) == [str(row[1]) for row in rows]
    assert "counts: vector (" in scored.schema.treeString()
    scored.write.parquet(str(tmp_path / "parquet"))
    assert spark.read.parquet(str(tmp_path / "parquet")).collect() == rows
    scored.drop("probability").write.format("libsvm").save(str(tmp_path / "libsvm"))
    assert spark.read.format("libsvm").load(str(tmp_path / "libsvm")).collect() == [row[:2] for row in rows]


def test_libsvm_names_a_bad_line(spark, tmp_path):
    (path := tmp_path / "rows.txt").write_text("# a comment\n1 1:2 3:4\n\n0 2:1 2:5\n")
    with pytest.raises(PySparkException, match=r"line 4.*rise from 1"):
        spark.read.format("libsvm").load(str(path))


def test_the_rdd_api(spark, sc, tmp_path):
    x = np.random.default_rng(1).normal(size=(200, 3))
    rows, labels = sc.parallelize(list(x), 2), 1.0 * (x[:, 0] > x[:, 1])
    points = sc.parallelize(map(regression.LabeledPoint, labels, x), 2)
    models = [
        classification.LogisticRegressionWithLBFGS.train(points, regParam=0.01),
        classification.SVMWithSGD.train(points),
        tree.RandomForest.trainClassifier(points, 2, {}, 5, "all"),
    ]
    for number, model in enumerate(models):
        model.save(sc, str(tmp_path / str(number)))
        predicted = type(model).load(sc, str(tmp_path / str(number))).predict(rows).collect()
        accuracy = evaluation.MulticlassMetrics(sc.parallelize(zip(predicted, labels.tolist(), strict=True))).accuracy
        assert accuracy == np.mean(predicted == labels) > 0.93
    line = sc.parallelize(map(regression.LabeledPoint, x @ [1, 2, 3], x))
    assert regression.LinearRegressionWithSGD.train(line, convergenceTol=0).weights.array == pytest.approx(
        [1, 2, 3], abs=1e-3
    )
    centres = clustering.KMeans.train(rows, 3)
    assert centres.computeCost(rows) == pytest.approx(
        ((x[:, None] - centres.centers) ** 2).sum(axis=2).min(axis=1).sum()
    )
    assert stat.Statistics.colStats(rows).variance() == pytest.approx(x.var(axis=0, ddof=1))
    assert RowMatrix(rows).computeSVD(2).s.array == pytest.approx(np.linalg.svd(x)[1][:2])
    ratings = sc.parallelize([(user, item, user * item) for user in (1, 2, 3) for item in (1, 2)])
    assert recommendation.ALS.train(ratings, 1, 20).predict(3, 2) == pytest.approx(6, abs=0.1)
    converted = util.MLUtils.convertVectorColumnsToML(points.toDF())
    assert type(converted.first().features) is ml.DenseVector


def test_blas_has_one_thread_in_tasks_and_its_own_number_afterwards(spark):
    def threads():
        return min(own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        counted = compute(lambda _: np.array([threads()]), LongType(), Input(F.col("id")))
        assert (spark.range(1).select(counted).first()[0], threads()) == (1, 2)


def test_the_example():
    command = [sys.executable, "-m", "spark_core", "submit", Path(__file__).parents[2] / "examples" / "diagnosis.py"]
    areas = re.findall(r"ROC (\S+)", subprocess.check_output(command, text=True))
    assert len(areas) == 2
    assert min(map(float, areas)) > 0.97


def test_a_vector_unwraps_to_its_stored_fields(spark):
    vectors = spark.createDataFrame([(Vectors.sparse(3, [1], [2.0]),), (None,)], ["v"])
    assert [row[0] and tuple(row[0]) for row in vectors.select(F.unwrap_udt("v")).collect()] == [
        (0, 3, [1], [2.0]),
        None,
    ]
