"""Programs that run alike on PySpark and on spark-core. `record_ml.py` keeps PySpark's answers and saved models."""

import math
import random
from importlib import import_module
from types import SimpleNamespace

MODULES = "linalg feature classification regression clustering recommendation fpm evaluation tuning stat pipeline"
WORDS = "the quick brown fox jumps over a lazy dog and Spark runs über fast".split(" ")  # noqa: SIM905


def library(package):
    modules = [import_module(f"{package}.ml.{name}") for name in MODULES.split()]
    return SimpleNamespace(**{name: getattr(own, name) for own in modules for name in dir(own)})


def table(spark, ml):
    draw, rows = random.Random(7), []
    for number in range(120):
        x = [round(draw.gauss(shift, scale), 3) for shift, scale in ((0, 1), (3, 2), (-1, 0.5), (0, 10))]
        signal = x[0] - 0.4 * (x[1] - 3) + 0.05 * x[3]
        kind = draw.choice("aaaabbbccd")
        counts = {at: float(draw.randint(1, 4)) for at in draw.sample(range(6), draw.randint(1, 3))}
        words = draw.choices(WORDS, k=draw.randint(1, 6))
        rows.append({
            "id": number, "features": ml.Vectors.dense(x), "counts": ml.Vectors.sparse(6, counts),
            "bits": ml.Vectors.dense([float(own > 0) for own in x]),
            "label": float(signal + draw.gauss(0, 1) + (kind == "b") > 0),
            "grade": float(min(2, max(0, round(1 + signal + draw.gauss(0, 1))))),
            "y": 2 + signal + draw.gauss(0, 0.5), "time": math.exp(0.4 * signal + draw.gauss(0, 0.5)),
            "visits": float(max(0, round(math.exp(0.5 + 0.3 * signal) + draw.gauss(0, 1)))),
            "w": draw.choice([0.5, 1.0, 2.0]), "seen": float(draw.random() < 0.8), "kind": kind,
            "code": float("abcd".index(kind)), "x": x[0], "holes": x[1] if number % 7 else None, "flag": number % 3 == 0,
            "text": " ".join(words), "words": words, "items": sorted(set(words[:4])), "user": number % 12,
            "item": draw.randint(0, 9), "guess": float(min(2, max(0, round(1 + signal)))),
            "score": round(1 / (1 + math.exp(-signal)), 1),
            "wanted": [float(own) for own in draw.sample(range(6), draw.randint(1, 3))],
            "offered": [float(own) for own in draw.sample(range(6), draw.randint(1, 5))],
        })  # fmt: skip
    return spark.createDataFrame([tuple(row.values()) for row in rows], list(rows[0])).coalesce(1).cache()


# Stages whose fit and transform must give PySpark's columns.
EXACT = """
Binarizer(threshold=0.2, inputCol='x', outputCol='o')
Binarizer(threshold=1.0, inputCol='counts', outputCol='o')
Binarizer(inputCol='features', outputCol='o')
Bucketizer(splits=[-inf, 0, 3, inf], inputCol='holes', outputCol='o', handleInvalid='keep')
CountVectorizer(inputCol='words', outputCol='o', vocabSize=2, minTF=1.0)
DCT(inputCol='features', outputCol='o')
ElementwiseProduct(scalingVec=Vectors.dense(1, 2, 3, 4, 5, 6), inputCol='counts', outputCol='o')
FeatureHasher(numFeatures=100, inputCols=['kind', 'x', 'flag', 'user', 'holes', 'code'], categoricalCols=['user', 'code'], outputCol='o')
HashingTF(numFeatures=50, inputCol='words', outputCol='o')
IDF(minDocFreq=35, inputCol='counts', outputCol='o')
Imputer(inputCols=['holes', 'user'], outputCols=['o', 'p'], missingValue=3)
Imputer(inputCol='holes', outputCol='o', strategy='median')
Imputer(inputCol='user', outputCol='o', strategy='mode', missingValue=0)
Pipeline(stages=[StringIndexer(inputCol='kind', outputCol='k'), VectorAssembler(inputCols=['w', 'y'], outputCol='f'), Interaction(inputCols=['x', 'k', 'f'], outputCol='o')])
MaxAbsScaler(inputCol='counts', outputCol='o')
MinHashLSH(inputCol='counts', outputCol='o', numHashTables=3, seed=5)
BucketedRandomProjectionLSH(inputCol='features', outputCol='o', numHashTables=2, bucketLength=1.5, seed=5)
MinMaxScaler(min=-1.0, inputCol='features', outputCol='o')
MinMaxScaler(inputCol='counts', outputCol='o')
NGram(n=3, inputCol='words', outputCol='o')
Normalizer(p=1.0, inputCol='counts', outputCol='o')
OneHotEncoder(inputCols=['code', 'user'], outputCols=['o', 'p'])
OneHotEncoder(inputCol='code', outputCol='o', handleInvalid='keep', dropLast=False)
PCA(k=2, inputCol='features', outputCol='o')
PolynomialExpansion(degree=3, inputCol='features', outputCol='o')
PolynomialExpansion(inputCol='counts', outputCol='o')
QuantileDiscretizer(numBuckets=4, inputCol='x', outputCol='o')
RobustScaler(withCentering=True, inputCol='features', outputCol='o')
RegexTokenizer(pattern='[a-r]+', gaps=False, minTokenLength=2, inputCol='text', outputCol='o')
RegexTokenizer(pattern='[ eo]', inputCol='text', outputCol='o')
RFormula(formula='y ~ kind + x + kind:w + features', featuresCol='o', labelCol='p')
RFormula(formula='kind ~ x*w + flag - 1', featuresCol='o', labelCol='p')
SQLTransformer(statement='SELECT *, x + w AS o FROM __THIS__')
StandardScaler(withMean=True, inputCol='features', outputCol='o')
StandardScaler(inputCol='counts', outputCol='o')
StopWordsRemover(inputCol='words', outputCol='o')
StringIndexer(inputCols=['kind', 'user'], outputCols=['o', 'p'], handleInvalid='keep')
TargetEncoder(inputCols=['code'], outputCols=['o'], smoothing=3.0)
TargetEncoder(inputCol='user', outputCol='o', labelCol='y', targetType='continuous')
Tokenizer(inputCol='text', outputCol='o')
ChiSqSelector(numTopFeatures=2, featuresCol='counts', outputCol='o')
UnivariateFeatureSelector(outputCol='o', labelCol='grade').setFeatureType('continuous').setLabelType('categorical').setSelectionThreshold(2)
UnivariateFeatureSelector(outputCol='o', labelCol='y', selectionMode='fdr').setFeatureType('continuous').setLabelType('continuous')
VarianceThresholdSelector(varianceThreshold=2.0, outputCol='o')
VectorAssembler(inputCols=['x', 'counts', 'flag', 'user'], outputCol='o')
VectorAssembler(inputCols=['x', 'holes'], outputCol='o', handleInvalid='skip')
VectorIndexer(maxCategories=5, inputCol='counts', outputCol='o')
VectorSlicer(indices=[4, 1], inputCol='counts', outputCol='o')
Pipeline(stages=[StringIndexer(inputCol='kind', outputCol='k'), IndexToString(inputCol='k', outputCol='o'), OneHotEncoder(inputCol='k', outputCol='h'), VectorSizeHint(inputCol='features', size=4), VectorAssembler(inputCols=['h', 'k', 'features'], outputCol='p')])
LogisticRegression(tol=1e-12)
LogisticRegression(regParam=0.05, elasticNetParam=0.5, weightCol='w', tol=1e-12, threshold=0.6)
LogisticRegression(regParam=0.1, standardization=False, fitIntercept=False, featuresCol='counts', tol=1e-12)
LogisticRegression(labelCol='grade', tol=1e-12, thresholds=[0.2, 0.5, 0.3])
LogisticRegression(labelCol='grade', regParam=0.02, elasticNetParam=0.3, tol=1e-14, maxIter=500)
LogisticRegression(lowerBoundsOnCoefficients=Matrices.dense(1, 4, [0, 0, 0, 0]), tol=1e-12)
NaiveBayes(featuresCol='counts', labelCol='grade', weightCol='w')
NaiveBayes(featuresCol='bits', modelType='bernoulli')
NaiveBayes(modelType='gaussian')
NaiveBayes(featuresCol='counts', modelType='complement', labelCol='grade')
OneVsRest(classifier=LogisticRegression(regParam=0.1, tol=1e-12), labelCol='grade')
LinearRegression(labelCol='y')
LinearRegression(labelCol='y', regParam=0.3, weightCol='w', standardization=False)
LinearRegression(labelCol='y', regParam=0.2, elasticNetParam=0.7, tol=1e-14)
LinearRegression(labelCol='y', regParam=0.2, elasticNetParam=0.2, solver='l-bfgs', fitIntercept=False, weightCol='w', tol=1e-14)
LinearRegression(labelCol='y', regParam=0.2, solver='l-bfgs', standardization=False, tol=1e-14)
LinearRegression(labelCol='y', regParam=0.1, loss='huber', tol=1e-14)
GeneralizedLinearRegression(labelCol='y', regParam=0.3)
GeneralizedLinearRegression(family='binomial', link='probit', linkPredictionCol='o', tol=1e-10)
GeneralizedLinearRegression(labelCol='visits', family='poisson', weightCol='w', offsetCol='seen', tol=1e-10)
GeneralizedLinearRegression(labelCol='time', family='gamma', link='log', tol=1e-10)
GeneralizedLinearRegression(labelCol='visits', family='tweedie', variancePower=1.5, linkPower=0.0, regParam=0.1, tol=1e-10)
IsotonicRegression(labelCol='y', weightCol='w')
AFTSurvivalRegression(labelCol='time', censorCol='seen', quantilesCol='o', quantileProbabilities=[0.3, 0.6], tol=1e-14)
DecisionTreeClassifier(labelCol='grade', maxDepth=2, leafCol='o')
DecisionTreeClassifier(impurity='entropy', weightCol='w', minInstancesPerNode=9, maxDepth=3)
DecisionTreeRegressor(labelCol='y', maxDepth=3, varianceCol='o', minInstancesPerNode=5)
Pipeline(stages=[StringIndexer(inputCol='kind', outputCol='k'), VectorAssembler(inputCols=['k', 'w'], outputCol='f'), DecisionTreeRegressor(featuresCol='f', labelCol='y', maxDepth=2)])
GBTRegressor(labelCol='y', maxIter=3, maxDepth=2, leafCol='o')
GBTClassifier(maxIter=3, maxDepth=2, minInstancesPerNode=8)
CrossValidator(estimator=(lr := LogisticRegression(tol=1e-12)), estimatorParamMaps=ParamGridBuilder().addGrid(lr.regParam, [0.01, 1.0]).build(), evaluator=BinaryClassificationEvaluator(), seed=3)
TrainValidationSplit(estimator=Pipeline(stages=[lr := LinearRegression(labelCol='y')]), estimatorParamMaps=ParamGridBuilder().addGrid(lr.regParam, [0.01, 1.0]).build(), evaluator=RegressionEvaluator(labelCol='y'), seed=3)
""".strip().splitlines()
# These draw random numbers, or stop short of one optimum. PySpark's saved models must still predict the same.
LOOSE = """
LinearSVC(regParam=0.1)
RandomForestClassifier(labelCol='grade', numTrees=3, maxDepth=3, seed=1)
RandomForestRegressor(labelCol='y', numTrees=3, maxDepth=3, seed=1)
MultilayerPerceptronClassifier(layers=[4, 3, 3], labelCol='grade', maxIter=20, seed=1)
FMClassifier(factorSize=2, stepSize=0.05, maxIter=30, seed=1)
FMRegressor(labelCol='y', factorSize=2, stepSize=0.05, maxIter=30, seed=1)
KMeans(k=3, seed=1)
KMeans(k=3, seed=1, featuresCol='counts', distanceMeasure='cosine')
BisectingKMeans(k=3, seed=1)
GaussianMixture(k=2, seed=1, maxIter=10)
LDA(k=2, seed=1, maxIter=5, featuresCol='counts')
ALS(rank=2, maxIter=3, ratingCol='y', seed=1, numUserBlocks=1, numItemBlocks=1)
FPGrowth(minSupport=0.03, minConfidence=0.2)
Word2Vec(vectorSize=3, minCount=1, inputCol='words', outputCol='o', seed=1)
""".strip().splitlines()
_BY_CLASS = "TruePositiveRate FalsePositiveRate Precision Recall FMeasure".split()  # noqa: SIM905
METRICS = {
    "BinaryClassificationEvaluator(rawPredictionCol='score', weightCol='w')": "areaUnderROC areaUnderPR",
    "BinaryClassificationEvaluator(rawPredictionCol='x', numBins=10)": "areaUnderROC areaUnderPR",
    "RegressionEvaluator(predictionCol='x', labelCol='y', weightCol='w')": "rmse mse r2 mae var",
    "MulticlassClassificationEvaluator(predictionCol='guess', labelCol='grade', weightCol='w', metricLabel=1, beta=2)": (
        "f1 accuracy hammingLoss " + " ".join(f"weighted{own} {own[0].lower()}{own[1:]}ByLabel" for own in _BY_CLASS)
    ),
    "MultilabelClassificationEvaluator(predictionCol='offered', labelCol='wanted', metricLabel=2)": (
        "subsetAccuracy accuracy hammingLoss precision recall f1Measure precisionByLabel recallByLabel "
        "f1MeasureByLabel microPrecision microRecall microF1Measure"
    ),
    "RankingEvaluator(predictionCol='offered', labelCol='wanted', k=2)": (
        "meanAveragePrecision meanAveragePrecisionAtK precisionAtK ndcgAtK recallAtK"
    ),
    "ClusteringEvaluator(predictionCol='user', weightCol='w')": "silhouette",
    "ClusteringEvaluator(predictionCol='user', distanceMeasure='cosine')": "silhouette",
}
MODEL_FACTS = """coefficientMatrix interceptVector coefficients intercept scale featureImportances numNodes depth avgMetrics
validationMetrics explainedVariance numFeatures numClasses boundaries treeWeights"""
SUMMARY_FACTS = """accuracy areaUnderROC weightedPrecision precisionByLabel labels r2 r2adj rootMeanSquaredError
explainedVariance coefficientStandardErrors tValues pValues devianceResiduals degreesOfFreedom numInstances deviance
nullDeviance dispersion aic rank residualDegreeOfFreedomNull"""


def make(text, ml):
    return eval(text, vars(ml) | {"inf": math.inf})


def plain(value):
    """As JSON. A sparse vector stays apart from a dense one."""
    if type(value).__name__ == "SparseVector":
        return {"size": value.size, "indices": value.indices.tolist(), "values": value.values.tolist()}
    if hasattr(value, "toArray"):
        return value.toArray().tolist()
    if isinstance(value, list | tuple):
        return [plain(own) for own in value]
    return value.tolist() if hasattr(value, "tolist") else value


def facts_of(owner, names):
    found = {}
    for name in names.split():
        try:
            found[name] = plain(getattr(owner, name))
        except Exception:  # most models have few of them
            continue
    return {name: own for name, own in found.items() if isinstance(own, int | float | list | dict)}


def added_columns(model, frame):
    result = model.transform(frame)
    fields = [own for own in result.schema.fields if own.name not in frame.columns]
    rows = result.select("id", *[own.name for own in fields]).orderBy("id").take(15)
    return {
        "rows": plain(rows),
        "types": [[own.name, own.dataType.simpleString()] for own in fields],
        "metadata": [own.metadata for own in fields],
    }


def facts(model):
    found = facts_of(model, MODEL_FACTS)
    if getattr(model, "hasSummary", False):
        found |= {f"summary.{name}": own for name, own in facts_of(model.summary, SUMMARY_FACTS).items()}
    return found


def metrics(text, ml, frame):
    return [make(text, ml).setMetricName(name).evaluate(frame) for name in METRICS[text].split()]


def is_close(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        return isinstance(ours, dict) and is_close(sorted(ours.items()), sorted(theirs.items()), tolerance)
    if isinstance(theirs, list | tuple):
        is_alike = isinstance(ours, list | tuple) and len(ours) == len(theirs)
        return is_alike and all(is_close(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    if isinstance(theirs, float) and isinstance(ours, float | int):
        return math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance) or (ours != ours and theirs != theirs)
    return ours == theirs
