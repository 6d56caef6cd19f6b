"""Runs `on_three_nodes.py` with real Ray, on a network of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import network
import pytest

IS_REQUIRED = os.environ.get("CI") == "true" and sys.platform == "linux"


def test_on_three_nodes():
    if find_spec("ray") is None and not IS_REQUIRED:
        pytest.skip("the extra `ray` is not installed")
    if reason := network.why_not():
        (pytest.fail if IS_REQUIRED else pytest.skip)(reason)
    inner = [sys.executable, "-m", "pytest", "-q", "--durations=0", Path(__file__).with_name("on_three_nodes.py")]
    done = network.run_inside(inner, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)
    assert done.returncode == 0, done.stdout


def test_local_mode_never_imports_ray():
    program = "import sys; from spark_core.sql import SparkSession as S; S.builder.getOrCreate().range(3).count(); "
    program += "print([name for name in sys.modules if 'ray' in name.split('.')])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
