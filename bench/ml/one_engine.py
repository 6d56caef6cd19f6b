"""Fits on rows that the engine already holds in memory. Prints each job's best time and its quality, as JSON."""

import json
import sys
import time

from bench.ml.inputs import JOBS


def with_spark(job, paths):
    import numpy as np
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import GBTClassifier, LogisticRegression, RandomForestClassifier
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.evaluation import MulticlassClassificationEvaluator, RegressionEvaluator
    from pyspark.ml.feature import IDF, HashingTF, Tokenizer, VectorAssembler
    from pyspark.ml.recommendation import ALS
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config("spark.driver.memory", "4g").config("spark.ui.enabled", "false")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    spark.catalog.clearCache()
    train, test = map(spark.read.parquet, paths)
    if names := [own for own in train.columns if own[0] == "x"]:
        assembler = VectorAssembler(inputCols=names, outputCol="features")
        train, test = (assembler.transform(own).drop(*names) for own in (train, test))
    train.cache().count()
    text_stages = [
        Tokenizer(inputCol="text", outputCol="words"),
        HashingTF(inputCol="words", outputCol="counts"),
        IDF(inputCol="counts", outputCol="features"),
        LogisticRegression(maxIter=20, regParam=0.01, standardization=False),
    ]
    estimator = {
        "logistic": LogisticRegression(regParam=1e-4, tol=1e-4),
        "kmeans": KMeans(k=20, maxIter=20, tol=0, seed=1),
        "forest": RandomForestClassifier(numTrees=20, maxDepth=8, seed=1),
        "boosting": GBTClassifier(maxIter=30, maxDepth=5, seed=1),
        "als": ALS(rank=10, maxIter=10, regParam=0.05, coldStartStrategy="drop", seed=1),
        "text": Pipeline(stages=text_stages),
    }[job]

    def quality(model):
        if job == "kmeans":
            return spread(np.array([row[0].toArray() for row in test.collect()]), np.array(model.clusterCenters()))
        accuracy = MulticlassClassificationEvaluator(metricName="accuracy")
        return (RegressionEvaluator(labelCol="rating") if job == "als" else accuracy).evaluate(model.transform(test))

    return lambda: estimator.fit(train), quality


def spread(points, centres):
    return ((points[:, None] - centres) ** 2).sum(axis=2).min(axis=1).mean()


def with_scikit_learn(job, paths):
    import numpy as np
    import pandas as pd
    from sklearn.cluster import KMeans
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    def load(path):
        rows = pd.read_parquet(path)
        x = rows["text"].tolist() if job == "text" else np.ascontiguousarray(rows.filter(regex="^x"))
        return x, rows.get("label")

    (x, y), test = map(load, paths)
    hashing = HashingVectorizer(
        n_features=1 << 18, tokenizer=str.split, token_pattern=None, alternate_sign=False, norm=None
    )
    estimator = {
        "logistic": LogisticRegression(C=1e4 / len(x), tol=1e-4),
        "kmeans": KMeans(20, max_iter=20, tol=0, random_state=1),
        "forest": RandomForestClassifier(20, max_depth=8, n_jobs=-1, random_state=1),
        "boosting": HistGradientBoostingClassifier(max_iter=30, max_depth=5, max_bins=32, early_stopping=False),
        "text": make_pipeline(hashing, TfidfTransformer(norm=None), LogisticRegression(C=100 / len(x), max_iter=20)),
    }[job]
    return lambda: estimator.fit(
        x, y
    ), lambda model: spread(test[0], model.cluster_centers_) if job == "kmeans" else model.score(*test)


def main(engine, folder, runs, *jobs):
    if engine == "spark-core":
        import spark_core

        spark_core.install_as_pyspark()
    results = {}
    for job in (own for own in jobs if (engine, own) != ("scikit-learn", "als")):
        paths = [f"{folder}/{JOBS[job][0]}-{part}.parquet" for part in ("train", "test")]
        fit, quality = (with_scikit_learn if engine == "scikit-learn" else with_spark)(job, paths)
        times = []
        for _ in range(int(runs)):
            start = time.perf_counter()
            model = fit()
            times.append(time.perf_counter() - start)
        results[job] = min(times), quality(model)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
