"""Against NumPy, SciPy, scikit-learn and brute force, also with tiny batches that spill."""

import random
from collections import Counter
from itertools import combinations

import ml_cases as cases
import numpy as np
import pytest
from contexts import running_context
from scipy import stats
from sklearn import ensemble, linear_model, metrics, svm

from spark_core.sql import SparkSession
from spark_core.sql import functions as F

ml = cases.library("spark_core")
draw = np.random.default_rng(5)
X = draw.normal(size=(1500, 5)) * (draw.random((1500, 5)) < 0.8)
SIGNAL = X[:, 0] - 2 * X[:, 1] + 2 * X[:, 2] * X[:, 3]
Y = 1.0 * (SIGNAL + draw.normal(0, 0.5, len(X)) > 0)


@pytest.fixture(
    params=[{}, {"spark.core.batchRows": "200", "spark.driver.memory": "16k"}], ids=["ordinary", "spilling"]
)
def session(request):
    context = running_context(**request.param)
    SparkSession._instantiatedSession = None
    vars(context).pop("_sql", None)
    return SparkSession(context)


def frame(session, x=X, y=Y, padding=0):
    """Every third row is sparse, and all are if there is padding."""
    vectors = [
        ml.Vectors.sparse(len(row) + padding, np.flatnonzero(row), row[row != 0])
        if padding or at % 3 == 0
        else ml.Vectors.dense(row)
        for at, row in enumerate(x)
    ]
    return (
        session.createDataFrame(list(zip(vectors, y.tolist(), strict=True)), ["features", "label"])
        .repartition(3)
        .cache()
    )


def predictions(model, df):
    return np.array(model.transform(df).select("label", "prediction").collect()).T


@pytest.mark.parametrize("padding", [0, 40])
def test_linear_models_have_scikit_learns_coefficients(session, padding):
    df = frame(session, padding=padding)
    pairs = {
        ml.LogisticRegression(regParam=0.01, standardization=False, tol=1e-9): linear_model.LogisticRegression(
            C=100 / len(X), tol=1e-10
        ),
        ml.LinearRegression(): linear_model.LinearRegression(),
        ml.LinearRegression(regParam=0.05, elasticNetParam=1, standardization=False): linear_model.Lasso(
            0.05, tol=1e-10
        ),
        ml.LinearSVC(regParam=0.1, standardization=False, tol=1e-12): svm.SVC(kernel="linear", C=10 / len(X), tol=1e-9),
    }
    for ours, theirs in pairs.items():
        model, known = ours.fit(df), theirs.fit(X, Y)
        found = [*model.coefficients.toArray()[:5], model.intercept]
        assert found == pytest.approx(
            np.append(known.coef_, known.intercept_), abs=1e-3 if "SVC" in ours.uid else 1e-5
        ), ours


def test_trees_do_as_well_as_scikit_learns_and_repeat(session):
    train, test = frame(session, X[:1000], Y[:1000]), frame(session, X[1000:], Y[1000:], padding=0)
    pairs = {
        ml.RandomForestClassifier(numTrees=35, maxDepth=6, seed=1): ensemble.RandomForestClassifier(
            35, max_depth=6, random_state=1
        ),
        ml.GBTClassifier(maxIter=15, maxDepth=4): ensemble.GradientBoostingClassifier(
            n_estimators=15, max_depth=4, random_state=1
        ),
    }
    for ours, theirs in pairs.items():
        model = ours.fit(train)
        assert (
            np.equal(*predictions(model, test)).mean() > theirs.fit(X[:1000], Y[:1000]).score(X[1000:], Y[1000:]) - 0.03
        )
        assert ours.fit(train).toDebugString == model.toDebugString


def test_a_tree_is_the_same_when_its_nodes_take_many_passes(spark):
    df = frame(spark, padding=30)
    whole, piecemeal = (ml.DecisionTreeClassifier(maxBins=300, maxMemoryInMB=own).fit(df) for own in (256, 0))
    assert whole.toDebugString.splitlines()[1:] == piecemeal.toDebugString.splitlines()[1:]
    assert np.equal(*predictions(whole, df)).mean() > 0.8


def test_a_tree_finds_a_subset_of_categories_among_three_classes(spark):
    rows = [(kind, float(label)) for kind, label in zip("abcd", (0, 1, 0, 2), strict=True)] * 5
    stages = [ml.RFormula(formula="label ~ index"), ml.DecisionTreeClassifier(maxDepth=1)]
    indexer = ml.StringIndexer(inputCol="kind", outputCol="index")
    model = ml.Pipeline(stages=[indexer, *stages]).fit(spark.createDataFrame(rows, ["kind", "label"]))
    assert "feature 0 in {0.0,2.0}" in model.stages[-1].toDebugString


def test_boosting_stops_when_held_out_rows_stop_gaining(spark):
    df = frame(spark, y=SIGNAL).withColumn("held", F.rand(1) < 0.3)
    model = ml.GBTRegressor(maxIter=200, stepSize=0.3, validationIndicatorCol="held").fit(df)
    errors = model.evaluateEachIteration(df.where("held"), "squared")
    assert 2 < len(errors) < 200
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize(
    "text",
    [
        "MultilayerPerceptronClassifier(layers=[5, 8, 2], maxIter=60)",
        "FMClassifier(stepSize=0.1, maxIter=60, factorSize=3)",
    ],
)
def test_networks_learn_a_product_of_features(spark, text):
    assert cases.make(text, ml).fit(frame(spark)).summary.accuracy > 0.88


@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans", "GaussianMixture"])
def test_clusterings_find_planted_clusters(session, name):
    planted = np.arange(600) % 4
    df = frame(
        session, X[:600] + 15 * np.array([[0, 0], [0, 1], [3, 0], [3, 1]])[planted] @ np.eye(2, 5), planted * 1.0
    )
    model = getattr(ml, name)(k=4, seed=2).fit(df)
    assert metrics.adjusted_rand_score(*predictions(model, df)) == 1
    assert model.summary.clusterSizes == [150] * 4


def test_kmeans_has_no_more_centres_than_distinct_points(spark):
    model = ml.KMeans(k=5).fit(frame(spark, np.tile([[1.0, 2], [3, 4]], (4, 1)), Y[:8]))
    assert sorted(map(list, model.clusterCenters())) == [[1, 2], [3, 4]]


def test_topics_and_word_vectors_keep_vocabularies_apart(spark):
    choose = random.Random(1).choices
    df = spark.createDataFrame([(choose("abcd" if at % 2 else "wxyz", k=12),) for at in range(200)], ["words"])
    counter = ml.CountVectorizer(inputCol="words", outputCol="features").fit(df)
    topics = ml.LDA(k=2, seed=1, subsamplingRate=0.5, learningOffset=2).fit(counter.transform(df)).describeTopics(4)
    assert {"".join(sorted(counter.vocabulary[at] for at in row[1])) for row in topics.collect()} == {"abcd", "wxyz"}
    vectors = ml.Word2Vec(inputCol="words", vectorSize=5, maxIter=2, numPartitions=2).fit(df)
    assert {word for word, _ in vectors.findSynonymsArray("a", 3)} == set("bcd")


def test_power_iteration_parts_two_cliques(spark):
    edges = [(a, b, 1.0) for first, size in ((0, 4), (10, 7)) for a, b in combinations(range(first, first + size), 2)]
    df = spark.createDataFrame([*edges, (0, 10, 0.01)], ["src", "dst", "w"])
    found = ml.PowerIterationClustering(weightCol="w").assignClusters(df).collect()
    assert len({(vertex < 10, cluster) for vertex, cluster in found}) == len({row[1] for row in found}) == 2


@pytest.mark.parametrize("options", [{}, {"implicitPrefs": True, "alpha": 2.0}, {"nonnegative": True}], ids=str)
def test_als_solves_each_users_equations(session, options):
    from scipy.optimize import nnls

    table = np.round(X[:120].reshape(20, 30) * 2)
    rows = [(int(user) * 10**7, int(item) - 5, table[user, item].item()) for user, item in np.argwhere(table)]
    df = session.createDataFrame(rows, ["user", "item", "rating"])
    model = ml.ALS(rank=4, maxIter=2, **options).fit(df)
    users, items = (
        np.array([row[1] for row in sorted(own.collect())]) for own in (model.userFactors, model.itemFactors)
    )
    for own, ratings in zip(users, table, strict=True):
        weights, targets, count = (
            (1 + 2 * abs(ratings), ratings > 0, ratings > 0)
            if "alpha" in options
            else (ratings != 0, ratings, ratings != 0)
        )
        system = np.vstack([items * np.sqrt(1.0 * weights)[:, None], np.sqrt(0.1 * count.sum()) * np.eye(4)])
        right = np.append(targets * np.sqrt(1.0 * weights), np.zeros(4))
        assert own == pytest.approx((nnls if "nonnegative" in options else np.linalg.lstsq)(system, right)[0], abs=1e-3)
    best = dict(model.recommendForAllUsers(3).collect())[0]
    assert [rating for _, rating in best] == pytest.approx(np.sort(items @ users[0])[:-4:-1], abs=1e-5)
    assert np.isnan(model.transform(session.createDataFrame([(1, 0)], ["user", "item"])).first().prediction)


def test_frequent_patterns_are_those_of_brute_force(session):
    chance = random.Random(3)
    sequences = [
        [sorted(chance.sample(range(5), chance.randint(1, 3))) for _ in range(chance.randint(0, 3))] for _ in range(250)
    ]
    df = session.createDataFrame(
        [(own, sorted(set().union(*own))) for own in sequences], "sequence array<array<int>>, items array<int>"
    )

    def subsets(items):
        return [own for size in range(1, 6) for own in combinations(items, size)]

    def patterns(rest):
        return (
            {()}
            if not rest
            else {own for tail in patterns(rest[1:]) for own in (tail, *[(head, *tail) for head in subsets(rest[0])])}
        )

    counts = Counter(own for row in df.collect() for own in subsets(row[1]))
    found = ml.FPGrowth(minSupport=0.1).fit(df).freqItemsets.collect()
    assert {tuple(sorted(items)): count for items, count in found} == {own: n for own, n in counts.items() if n >= 25}
    counts = Counter(own for sequence in sequences for own in patterns(sequence) if own)
    found = ml.PrefixSpan(minSupport=0.04).findFrequentSequentialPatterns(df).collect()
    assert {tuple(tuple(sorted(own)) for own in row[0]): row[1] for row in found} == {
        own: n for own, n in counts.items() if n >= 10
    }


def test_statistics_are_scipys(session):
    df = frame(session)
    for method, known in (("pearson", np.corrcoef(X.T)), ("spearman", stats.spearmanr(X).statistic)):
        assert ml.Correlation.corr(df, "features", method).first()[0].toArray() == pytest.approx(known)
    numbers = session.createDataFrame(np.column_stack([SIGNAL, Y]).tolist(), ["rawPrediction", "label"]).repartition(3)
    known = stats.kstest(SIGNAL, "norm", (0, 2.5))
    assert ml.KolmogorovSmirnovTest.test(numbers, "rawPrediction", "norm", 0, 2.5).first() == pytest.approx(
        tuple(known)[::-1]
    )
    assert ml.BinaryClassificationEvaluator(numBins=0).evaluate(numbers) == pytest.approx(
        metrics.roc_auc_score(Y, SIGNAL)
    )
    for label, mean in df.groupBy("label").agg(ml.Summarizer.mean(df.features)).collect():
        assert mean.toArray() == pytest.approx(X[label == Y].mean(axis=0))
    from sklearn.isotonic import IsotonicRegression

    model = ml.IsotonicRegression(featureIndex=1, isotonic=False).fit(df)
    assert model.predict(X[:, 1]) == pytest.approx(IsotonicRegression(increasing=False).fit_transform(X[:, 1], Y))
