"""Fuzzes parsers with atheris: `search.py SECONDS [PARSER...]`. An input that fails is saved as `crash-*`."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def search(seconds, name):
    import atheris

    with atheris.instrument_imports(include=["spark_core.lexer", "spark_core.expressions.patterns"]):
        from parsers import PARSERS

    tolerant, strict, samples = PARSERS[name]
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(samples):
            strict(sample)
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
