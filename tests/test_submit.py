"""`spark-core submit` and the import hook, each in a process of its own."""

import ast
import os
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest

import spark_core
from spark_core.cli.properties import read_properties

PRINT_CONF = "from pyspark.conf import SparkConf; print(dict(SparkConf().getAll()))"


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder where another `pyspark` is importable and `app.py` holds the given program."""
    (tmp_path / "pyspark.py").write_text("")

    def run(program, *words, **variables):
        (tmp_path / "app.py").write_text(textwrap.dedent(program))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "MASTER"))}
        env = inherited | {"PYTHONPATH": str(Path(spark_core.__file__).parents[1])} | variables
        return subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def submit(python):
    return lambda program, *words, **variables: python(program, "-m", "spark_core", "submit", *words, **variables)


def output(process):
    assert process.returncode == 0, process.stderr
    return ast.literal_eval(process.stdout)


def test_import_paths_that_rdd_programs_use(submit):
    program = """
        import pyspark
        from pyspark import SQLContext, cloudpickle
        from pyspark.sql.utils import AnalysisException
        print([pyspark.statcounter.StatCounter([1]).count(), AnalysisException is pyspark.errors.AnalysisException])
    """
    assert output(submit(program, "app.py")) == [1, True]


def test_a_terminated_program_leaves_no_scratch_files(submit, tmp_path):
    program = """
        import signal
        from pyspark import SparkContext
        SparkContext().broadcast(1)
        signal.raise_signal(signal.SIGTERM)
    """
    assert submit(program, "--conf", f"spark.local.dir={tmp_path / 'scratch'}", "app.py").returncode == -15
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_programs_own_sigterm_handler_stays(submit):
    program = """
        import signal
        from pyspark import SparkContext
        signal.signal(signal.SIGTERM, lambda *_: print(sc.range(3).count()))
        sc = SparkContext()
        signal.raise_signal(signal.SIGTERM)
    """
    assert output(submit(program, "app.py")) == 3


def test_the_script_runs_as_main(submit, tmp_path):
    program = "import sys; print((__name__, sys.argv[1:], sys.path[0], sys.modules['__main__'].__file__))"
    expected = ("__main__", ["--master", "-h"], str(tmp_path), str(tmp_path / "app.py"))
    assert output(submit(program, "app.py", "--master", "-h")) == expected
    assert submit("raise SystemExit(7)", "app.py").returncode == 7


@pytest.mark.parametrize("program", ["1 / 0", "def ("])
def test_a_traceback_shows_the_script_alone(submit, program):
    process = submit(program, "app.py")
    files = [line for line in process.stderr.splitlines() if line.startswith("  File")]
    assert (process.returncode, len(files)) == (1, 1)
    assert "app.py" in files[0]


def test_precedence(submit, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("spark.a defaults\nspark.b defaults\n")
    (tmp_path / "mine.conf").write_text("spark.b=file\nspark.c=file\nspark.master=local[1]\n")
    words = (
        "--master=local[3] -c spark.master=local[2] --conf spark.c=x=y --properties-file mine.conf --num-executors 9"
    )

    def values(words):
        pairs = output(submit(PRINT_CONF, *words.split(), "app.py", SPARK_CONF_DIR=str(tmp_path)))
        return [pairs.get(f"spark.{key}") for key in ("a", "b", "c", "master", "app.name")]

    assert values("") == ["defaults", "defaults", None, "local[*]", "app.py"]
    assert values(words) == [None, "file", "x=y", "local[3]", "app.py"]
    assert values(f"{words} --load-spark-defaults --name n") == ["defaults", "file", "x=y", "local[3]", "n"]


def test_files_are_resolved_and_importable(submit, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/single.py").write_text("")
    (tmp_path / "lib/colorsys.py").write_text("raise ImportError('a neighbour must not hide the standard module')")
    with zipfile.ZipFile(tmp_path / "lib/deps.zip", "w") as archive:
        archive.writestr("zipped.py", "")
    words = ["--py-files", "lib/single.py,lib/*.zip", "--archives", "lib/deps.zip#here", "app.py"]
    pairs = output(submit(f"import single, zipped, colorsys; {PRINT_CONF}", *words))
    assert pairs["spark.submit.pyFiles"] == f"{tmp_path}/lib/single.py,{tmp_path}/lib/deps.zip"
    assert pairs["spark.archives"] == f"{tmp_path}/lib/deps.zip#here"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--packages a:b:1 app.py", "--packages is not supported"),
        ("--deploy-mode cluster app.py", "cluster is not supported"),
        ("--driver-memory lots app.py", "spark.driver.memory"),
        ("--files absent.txt app.py", "absent.txt"),
        ("--properties-file absent.conf app.py", "absent.conf"),
        ("--conf novalue app.py", "KEY=VALUE"),
        ("--colour app.py", "unknown option --colour"),
        ("--master", "needs a value"),
        ("absent.py", "absent.py"),
        ("", "expected"),
    ],
)
def test_bad_command_lines(submit, words, message):
    process = submit("print('ran')", *words.split())
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert message in process.stderr


def test_version(submit):
    assert "PySpark 4.3.0" in submit("", "--version").stdout


def test_properties_syntax(tmp_path):
    text = "\ufeff# note \\\n! note\n a = 1 \r\nb:2\nc  3=4\nd x,\\\n   y\ne\\ f=\\u00e9\\\\\ng\nh=\\n\n"
    (tmp_path / "p").write_bytes(text.encode())
    expected = {"a": "1", "b": "2", "c": "3=4", "d": "x,y", "e f": "é\\", "g": "", "h": "\n"}
    assert read_properties(str(tmp_path / "p")) == expected


def test_pyspark_modules_are_ours(submit):
    program = """
        import findspark
        findspark.init()
        import cloudpickle, pyspark.cloudpickle, pyspark.statcounter, spark_core.statcounter
        from py4j.protocol import Py4JError, Py4JJavaError
        from pyspark.errors import JobFailed, OutputExists, PathNotFound
        from pyspark.errors.exceptions.captured import PythonException
        from spark_core.aliasing import install_as_pyspark
        install_as_pyspark()
        assert pyspark is spark_core and pyspark.cloudpickle is cloudpickle
        assert pyspark.statcounter is spark_core.statcounter
        assert all(issubclass(ours, Py4JJavaError) for ours in (JobFailed, OutputExists, PathNotFound))
        print((pyspark.statcounter.__name__, pyspark.statcounter.__spec__.name))
    """
    assert output(submit(program, "app.py")) == ("spark_core.statcounter",) * 2


@pytest.mark.parametrize("name", ["pyspark.pandas", "py4j.java_gateway", "graphframes.pg"])
def test_a_module_that_we_lack_says_so(submit, name):
    last_line = submit(f"import {name}", "app.py").stderr.splitlines()[-1]
    assert last_line.startswith("ModuleNotFoundError: spark-core")
    assert last_line.endswith(f"does not have {name}")


def test_installing_too_late_is_an_error(python):
    process = python("import pyspark, spark_core.aliasing; spark_core.aliasing.install_as_pyspark()", "app.py")
    assert "already imported" in process.stderr
