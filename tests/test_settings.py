import os
import pickle
from pathlib import Path

import pytest

from spark_core import conf, settings
from spark_core.conf import SparkConf
from spark_core.errors import PySparkNotImplementedError, PySparkRuntimeError, PySparkValueError
from spark_core.settings import Settings, parse_master
from spark_core.settings_page import docs_page


def test_docs_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "settings.md"
    assert page.read_text() == docs_page(), "run: python -m spark_core.settings_page > docs/settings.md"


def test_each_setting_is_a_typed_attribute():
    assert set(Settings.__annotations__) - {"access"} == {setting.attribute for setting in settings.TABLE}


def test_defaults_and_jvm_keys():
    values = Settings({"spark.executor.memory": "anything", "spark.serializer": "Kryo"})
    assert 0 < values.memory < os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert (values.default_parallelism, values.max_result_size, values.split_bytes) == (None, 0, 32 << 20)


def test_default_memory_keeps_within_a_container(tmp_path, monkeypatch):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limited").write_text("1000000\n")
    monkeypatch.setattr(settings, "_CGROUP_LIMITS", [tmp_path / name for name in ("unlimited", "limited", "absent")])
    assert Settings({}).memory == 600_000


@pytest.mark.parametrize(("text", "size"), [("512", 512 << 20), ("2G", 2 << 30), (" 64kb", 64 << 10), ("100b", 100)])
def test_memory_sizes(text, size):
    assert Settings({"spark.driver.memory": text}).memory == size


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("spark.driver.memory", "1.5g"),
        ("spark.driver.memory", "0"),
        ("spark.default.parallelism", "-1"),
        ("spark.core.compileFunctions", "yes"),
        ("spark.core.compileFunction", "true"),
        ("spark.local.dir", ","),
    ],
)
def test_a_bad_setting_is_named(key, text):
    with pytest.raises(PySparkValueError, match=key):
        Settings({key: text})


def test_a_setting_that_would_change_results_is_not_ignored():
    Settings({"spark.files.ignoreCorruptFiles": "False"})
    with pytest.raises(PySparkNotImplementedError, match="ignoreCorruptFiles"):
        Settings({"spark.files.ignoreCorruptFiles": "true"})


def test_settings_are_fixed_and_pickle():
    values = pickle.loads(pickle.dumps(Settings({"spark.local.dir": "/a, /b", "spark.core.compileFunctions": "False"})))
    assert (values.local_dirs, values.compile_functions) == (["/a", "/b"], False)
    with pytest.raises(AttributeError):
        values.memory = 1


def test_masters():
    assert [parse_master(text) for text in ("local", "local[3]", "local[2, 4]")] == [(1, 1), (3, 1), (2, 4)]
    assert 1 <= parse_master("local[*]").slots <= os.cpu_count()
    routes = {"yarn": "docs.ray.io", "k8s://https://host": "KubeRay", "spark://h:7077": "join", "mesos://h": "join"}
    for text, route in routes.items():
        with pytest.raises(PySparkNotImplementedError, match=route):
            parse_master(text)
    for text in ("local[0]", "locale", "", "ray://host"):
        with pytest.raises(PySparkValueError):
            parse_master(text)


def test_conf_keeps_text_in_order():
    pairs = SparkConf(False).set("b", 1).setAll([("a", True)]).setIfMissing("b", 2).setExecutorEnv("V", "x")
    assert pairs.toDebugString() == "b=1\na=True\nspark.executorEnv.V=x"
    assert (pairs.get("c"), pairs.get("c", "d"), pairs.contains("a")) == (None, "d", True)
    with pytest.raises(PySparkRuntimeError):
        pairs.setExecutorEnv()


def test_conf_starts_from_what_was_submitted(monkeypatch):
    monkeypatch.setitem(conf.SUBMITTED, "spark.master", "local[7]")
    assert SparkConf().setMaster("local").get("spark.master") == "local"
    assert SparkConf().get("spark.master") == "local[7]"
    assert SparkConf(loadDefaults=False).getAll() == []
