"""Fuzzes parsers with atheris: `search.py SECONDS [PARSER...]`. An input that fails is saved as `crash-*`."""

import inspect
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def python_parsers():
    """Only these are instrumented, since functions that tasks are sent must stay as they are."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("spark_core.lexer", "spark_core.planner.parser", "spark_core.expressions.patterns")):
            things = [own for own in vars(module).values() if getattr(own, "__module__", None) == name]
            things += [member for own in things if isinstance(own, type) for member in vars(own).values()]
            yield from filter(inspect.isfunction, things)


def search(seconds, name):
    import atheris
    from parsers import PARSERS

    tolerant, strict, samples = PARSERS[name]
    for sample in samples:
        strict(sample)
    for function in python_parsers():
        atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(samples):
            Path(corpus, str(number)).write_bytes(sample)
        limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=4096", "-max_len=4096", "-verbosity=0"]
        atheris.Setup([sys.argv[0], corpus, "-print_final_stats=1", *limits], tolerant)
        atheris.Fuzz()


if __name__ == "__main__":
    seconds, *names = sys.argv[1:]
    if len(names) == 1:
        search(seconds, *names)
    else:
        from parsers import PARSERS

        failed = [own for own in names or PARSERS if subprocess.call([sys.executable, __file__, seconds, own])]
        sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
