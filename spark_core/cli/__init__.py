"""The `spark-core` command."""

import sys
from collections.abc import Sequence

from spark_core.cli.launch import INTERRUPTED_STATUS, launch
from spark_core.cli.options import HELP, UsageError, parse_arguments, submitted_settings
from spark_core.errors import PySparkException
from spark_core.version import RELEASE, __version__

USAGE_STATUS = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["cluster"]:
            from spark_core.cli import cluster

            return cluster.main(words[1:])
        is_submit = words[:1] == ["submit"]
        arguments = parse_arguments(words[is_submit:])
        if "--version" in arguments.flags:
            print(f"spark-core {RELEASE} (follows PySpark {__version__})")
            return 0
        if "--help" in arguments.flags:
            print(HELP, end="")
            return 0
        if not is_submit or not arguments.program:
            raise UsageError("expected `spark-core submit [options] app.py [arguments]`; see `spark-core --help`")
        settings = submitted_settings(arguments)
        if "--verbose" in arguments.flags:
            print(
                *(f"{key}={_shown(key, value)}" for key, value in sorted(settings.items())), sep="\n", file=sys.stderr
            )
        if settings["spark.submit.deployMode"] == "cluster":
            return _submit_to_cluster(arguments.program, settings)
    except (UsageError, PySparkException, OSError) as error:
        print(f"spark-core: {error}", file=sys.stderr)
        return USAGE_STATUS
    return launch(arguments.program, settings)


def _submit_to_cluster(program: list[str], settings: dict[str, str]) -> int:
    from spark_core.cluster.ray import require_ray

    require_ray()
    from spark_core.cluster.ray.jobs import submit

    try:
        return submit(program, settings)
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS


def _shown(key: str, value: str) -> str:
    pair = f"{key}={value}".lower()
    is_secret = any(word in pair for word in ("secret", "password", "token", "credential", "key"))
    return "(hidden)" if is_secret else value
