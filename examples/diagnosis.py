"""Tells malignant tumours from benign ones: `spark-core submit examples/diagnosis.py`.

The data is Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, from the UCI Machine Learning
Repository (CC BY 4.0), as scikit-learn ships it. So this needs `pip install 'spark-core[ml,pandas]' scikit-learn`.
"""

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression, RandomForestClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession
from sklearn.datasets import load_breast_cancer

spark = SparkSession.builder.getOrCreate()
tumours = spark.createDataFrame(load_breast_cancer(as_frame=True).frame).withColumnRenamed("target", "label")
train, test = tumours.randomSplit([0.75, 0.25], seed=1)
measures = [name for name in tumours.columns if name != "label"]
assembler, evaluator = VectorAssembler(inputCols=measures, outputCol="features"), BinaryClassificationEvaluator()

regression = LogisticRegression()
grid = ParamGridBuilder().addGrid(regression.regParam, [0.003, 0.03, 0.3]).build()
search = CrossValidator(
    estimator=Pipeline(stages=[assembler, regression]), estimatorParamMaps=grid, evaluator=evaluator
)
forest = Pipeline(stages=[assembler, RandomForestClassifier(numTrees=50, seed=1)]).fit(train)

for name, model in (("logistic regression", search.fit(train)), ("random forest", forest)):
    print(f"{name}: area under ROC {evaluator.evaluate(model.transform(test)):.3f}")
ranked = sorted(zip(forest.stages[-1].featureImportances, measures, strict=True), reverse=True)
print("The forest goes most by", ", ".join(name for _, name in ranked[:3]))
