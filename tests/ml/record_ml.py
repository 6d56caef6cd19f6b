"""Run with an interpreter that has PySpark 4.3. `record_ml.py` writes `recorded.tar.xz`: answers and saved models.

`record_ml.py FOLDER` loads the models that `test_ml_recorded.py` saved under `$SPARK_CORE_SAVE_MODELS`, and prints
those that PySpark cannot load or that predict otherwise there.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import ml_cases as cases
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = spark.config("spark.sql.shuffle.partitions", "1").getOrCreate()
ml = cases.library("pyspark")
frame = cases.table(spark, ml)


def record(folder):
    answers = {text: cases.metrics(text, ml, frame) for text in cases.METRICS}
    for number, text in enumerate(cases.EXACT + cases.LOOSE):
        stage = cases.make(text, ml)
        model = stage.fit(frame) if hasattr(stage, "fit") else stage
        model.save(str(folder / str(number)))
        answers[text] = {"saved": str(number), "class": type(model).__name__, "facts": cases.facts(model)}
        answers[text] |= cases.added_columns(model, frame)
    (folder / "answers.json").write_text(json.dumps(answers))
    with tarfile.open(Path(__file__).with_name("recorded.tar.xz"), "w:xz") as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.name[0] not in "._":
                archive.add(path, path.relative_to(folder), filter=lambda own: own.replace(uname="", gname=""))


def load_ours(folder):
    for path in sorted(folder.glob("*.json")):
        ours = json.loads(path.read_text())
        try:
            rows = cases.added_columns(getattr(ml, ours["class"]).load(str(path.with_suffix(""))), frame)["rows"]
            if "FPGrowth" in ours["class"]:  # its items come in no set order
                rows, ours["rows"] = ([sorted(row[1]) for row in own] for own in (rows, ours["rows"]))
            if not cases.is_close(rows, ours["rows"], 1e-2 if "LDA" in ours["class"] else 1e-5):
                print("differs:", ours["text"])
        except Exception as error:
            print("fails:", ours["text"], str(error)[:300])


if len(sys.argv) > 1:
    load_ours(Path(sys.argv[1]))
else:
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
