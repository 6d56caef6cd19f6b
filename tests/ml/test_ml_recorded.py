"""Against PySpark's recorded answers, and the models that it saved."""

import json
import os
import tarfile
from pathlib import Path

import ml_cases as cases
import pytest

ml = cases.library("spark_core")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with tarfile.open(Path(__file__).with_name("recorded.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder, json.loads((folder / "answers.json").read_text())


@pytest.fixture
def frame(spark):
    return cases.table(spark, ml)


def assert_close(ours, theirs, tolerance=1e-5):
    assert cases.is_close(ours, theirs, tolerance), f"{ours!s:.700}\nis not\n{theirs!s:.700}"


def categories(metadata):
    """What later stages read of a column's metadata."""
    own = metadata.get("ml_attr", {})
    return own.get("vals"), own.get("num_vals"), {kind: it for kind, it in own.get("attrs", {}).items() if it}


@pytest.mark.parametrize("text", cases.EXACT + cases.LOOSE)
def test_stage(text, frame, recorded, tmp_path):
    answer, stage = recorded[1][text], cases.make(text, ml)
    theirs = getattr(ml, answer["class"]).load(str(recorded[0] / answer["saved"]))
    predicted = [cases.added_columns(theirs, frame)["rows"], answer["rows"]]
    if "FPGrowth" in text:  # its items come in no set order
        predicted = [[sorted(row[1]) for row in rows] for rows in predicted]
    assert_close(*predicted, 1e-2 if "LDA" in text else 1e-5)

    model = stage.fit(frame) if hasattr(stage, "fit") else stage
    added = cases.added_columns(model, frame)
    assert (type(model).__name__, added["types"]) == (answer["class"], answer["types"])
    if text in cases.EXACT:
        facts, tolerance = cases.facts(model), 1e-4 if "Bounds" in text else 1e-5  # Spark stops early at bounds
        for name, value in answer["facts"].items():
            assert_close({name: facts.get(name)}, {name: value}, tolerance)
        assert_close(added["rows"], answer["rows"], 10 * tolerance)
        if not text.startswith(("TargetEncoder", "ChiSq")):  # Spark calls their numbers categories
            assert list(map(categories, added["metadata"])) == list(map(categories, answer["metadata"]))

    path = Path(os.environ.get("SPARK_CORE_SAVE_MODELS", tmp_path), answer["saved"])
    model.save(str(path))
    path.with_suffix(".json").write_text(json.dumps(added | {"text": text, "class": answer["class"]}))
    assert_close(cases.added_columns(type(model).load(str(path)), frame), added, 1e-12)


@pytest.mark.parametrize("text", cases.METRICS)
def test_metrics(text, frame, recorded):
    assert_close(cases.metrics(text, ml, frame), recorded[1][text], 1e-9)
