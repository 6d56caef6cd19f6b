"""Builds each `_ext/NAME.pyx` into `spark_core._kernels.NAME`. SPARK_CORE_SANITIZE=1 adds ASan and UBSan."""

import os
import platform
from pathlib import Path

import pyarrow
from Cython.Build import cythonize
from setuptools import Extension, setup

SANITIZE = os.environ.get("SPARK_CORE_SANITIZE") == "1"
SOURCES = Path("_ext")
# Cython finds `spark_core._kernels.NAME`'s declarations only under that path, so the sources are mirrored there.
MIRROR = Path("build", "sanitized" if SANITIZE else "cython")
PACKAGE = MIRROR / "spark_core" / "_kernels"

# Fused multiply-add would change Python's float results; kernels rely on wrapping integers and on type punning.
compile_flags = ["-O3", "-g0", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno"]
if platform.machine() == "x86_64":  # pyarrow and NumPy need these too
    compile_flags += ["-msse4.2", "-mpopcnt"]
if SANITIZE:  # for clang. The runtime is not linked, but preloaded from atheris.
    compile_flags += ["-O1", "-gline-tables-only", "-fno-omit-frame-pointer", "-DSPARK_CORE_SANITIZE", "-w"]
    compile_flags += ["-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize=alignment,function,vptr"]


def mirror_sources() -> list[Path]:
    PACKAGE.mkdir(parents=True, exist_ok=True)
    for folder in (PACKAGE, PACKAGE.parent):
        (folder / "__init__.py").touch()
    for source in SOURCES.iterdir():
        copy = PACKAGE / source.name
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.write_bytes(source.read_bytes())
    return [PACKAGE / source.name for source in sorted(SOURCES.glob("*.pyx"))]


extensions = [
    Extension(
        f"spark_core._kernels.{source.stem}",
        [str(source)],
        include_dirs=[str(PACKAGE), pyarrow.get_include()],
        extra_compile_args=compile_flags,
    )
    for source in mirror_sources()
]
directives = {
    "language_level": 3,
    "boundscheck": SANITIZE,
    "wraparound": False,
    "cdivision": True,
    "binding": False,
    "auto_pickle": False,
}
setup(
    ext_modules=cythonize(extensions, include_path=[str(MIRROR)], compiler_directives=directives, quiet=True),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
