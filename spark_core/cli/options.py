"""From `spark-submit`'s flags and properties files to settings.

The flags are read by hand: importing argparse would add to the start-up of every job.
"""

import os
import sys
from typing import NamedTuple

from spark_core.cli.properties import read_properties
from spark_core.settings import FILE_LISTS, Settings, is_cluster, parse_master
from spark_core.sources.paths import local_path

HELP = """\
Usage: spark-core submit [options] app.py [arguments]
       spark-core cluster {start,join,status,stop} [options]

Runs a PySpark program on spark-core.

  --master URL            local, local[N], local[*] (the default), local[N,F], ray or ray://host:port
  --deploy-mode MODE      client (the default) runs the driver here, and cluster as a Ray job
  --name NAME             the application's name
  --conf, -c KEY=VALUE    a setting; may be repeated
  --driver-memory SIZE    the memory budget, such as 4g; past it, jobs spill to disk
  --num-executors N, --executor-cores N, --executor-memory SIZE, --total-executor-cores N
                          the executors on a cluster
  --py-files A,B          .py, .zip and .egg files that the program imports
  --files A,B             files for SparkFiles.get
  --archives A,B#NAME     archives to unpack for SparkFiles.get
  --properties-file FILE  settings to read instead of $SPARK_CONF_DIR/spark-defaults.conf
  --load-spark-defaults   read spark-defaults.conf as well
  --verbose, -v           print the settings
  --version, --help, -h

spark-submit's flags that tune JVMs are accepted and do nothing.
"""

_SHORT = {"-c": "--conf", "-v": "--verbose", "-h": "--help", "--usage-error": "--help"}
_SWITCHES = {"--verbose", "--help", "--version", "--load-spark-defaults", "--supervise"}
_KEYS = {
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-memory": "spark.driver.memory",
    "--py-files": "spark.submit.pyFiles",
    "--files": "spark.files",
    "--archives": "spark.archives",
    "--executor-memory": "spark.executor.memory",
    "--executor-cores": "spark.executor.cores",
    "--total-executor-cores": "spark.cores.max",
    "--num-executors": "spark.executor.instances",
    # The rest have no effect, but programs may read them back.
    "--driver-cores": "spark.driver.cores",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--exclude-packages": "spark.jars.excludes",
    "--repositories": "spark.jars.repositories",
    "--principal": "spark.kerberos.principal",
    "--keytab": "spark.kerberos.keytab",
    "--queue": "spark.yarn.queue",
}
_NO_JVM = "spark-core has no JVM to load Java or Scala code into"
_REFUSED = {
    "--class": _NO_JVM,
    "--jars": _NO_JVM,
    "--packages": _NO_JVM,
    "--remote": "spark-core does not have Spark Connect",
    "--proxy-user": "the program runs as the user who starts it",
    "--kill": "use `ray job stop`",
    "--status": "use `ray job status`",
}


class UsageError(Exception):
    """The command line cannot be run."""


class Arguments(NamedTuple):
    flags: dict[str, str]
    conf: dict[str, str]
    program: list[str]
    """The script and its own arguments."""


def parse_arguments(words: list[str]) -> Arguments:
    """Flags end at the first word that is not one: the script."""
    flags, conf, rest = {}, {}, list(words)
    while rest and rest[0].startswith("-"):
        flag, equals, value = rest.pop(0).partition("=")
        flag = _SHORT.get(flag, flag)
        if flag in _REFUSED:
            raise UsageError(f"{flag} is not supported: {_REFUSED[flag]}")
        if flag not in (*_SWITCHES, *_KEYS, "--conf", "--properties-file"):
            raise UsageError(f"unknown option {flag}; see `spark-core --help`")
        if flag not in _SWITCHES and not equals:
            if not rest:
                raise UsageError(f"{flag} needs a value")
            value = rest.pop(0)
        if flag == "--conf":
            key, equals, text = value.partition("=")
            if not equals:
                raise UsageError(f"--conf takes KEY=VALUE, not {value!r}")
            conf[key] = text
        else:
            flags[flag] = value
    return Arguments(flags, conf, rest)


def submitted_settings(arguments: Arguments) -> dict[str, str]:
    """The program's settings, checked. A flag wins over --conf, that over the properties file, that over defaults."""
    flags, script = arguments.flags, local_path(arguments.program[0])
    if script.endswith((".jar", ".R")):
        raise UsageError(f"cannot run {script}: spark-core runs Python programs only")
    if not os.path.exists(script) or os.path.isdir(script):
        raise UsageError(f"cannot run {script}: there is no such file")
    settings = {
        "spark.master": os.environ.get("MASTER", "local[*]"),
        "spark.app.name": os.path.basename(script),
        "spark.submit.deployMode": "client",
    }
    for given in (*map(read_properties, _properties_files(flags)), arguments.conf):
        for key, value in given.items():
            if key.startswith("spark."):
                settings[key] = value
            else:
                print(f"spark-core: ignoring {key}, because settings start with 'spark.'", file=sys.stderr)
    settings |= {_KEYS[flag]: value for flag, value in flags.items() if flag in _KEYS}
    if (mode := settings["spark.submit.deployMode"]) not in ("client", "cluster"):
        raise UsageError(f"--deploy-mode is client or cluster, not {mode}")
    if mode == "cluster" and not is_cluster(master := settings["spark.master"]):
        parse_master(master)
        raise UsageError(f"--deploy-mode cluster is not supported with the master {master}: use ray or ray://host:port")
    if mode == "cluster" and "--supervise" in flags:
        raise UsageError("--supervise is not supported: a driver that fails is not started again")
    for key in settings.keys() & FILE_LISTS:
        entries = filter(None, map(str.strip, settings[key].split(",")))
        settings[key] = ",".join(path for entry in entries for path in _resolve(entry, key))
    Settings(settings)
    return settings


def _properties_files(flags: dict[str, str]) -> list[str]:
    """The files to read, the weakest first."""
    named = [flags["--properties-file"]] if "--properties-file" in flags else []
    home = os.environ.get("SPARK_HOME")
    folder = os.environ.get("SPARK_CONF_DIR") or (home and os.path.join(home, "conf"))
    if not folder or (named and "--load-spark-defaults" not in flags):
        return named
    defaults = os.path.join(folder, "spark-defaults.conf")
    return [defaults, *named] if os.path.isfile(defaults) else named


def _resolve(entry: str, key: str) -> list[str]:
    """The absolute paths for one entry of a file list, which may be a glob and may end in `#name`."""
    import glob

    pattern, mark, name = entry.partition("#")
    path = local_path(pattern)
    matches = [path] if os.path.exists(path) else sorted(glob.glob(path))
    if not matches:
        raise UsageError(f"{path}, named in {key}, does not exist")
    return [match + mark + name for match in matches]
