"""Machines for tests and benchmarks, as namespaces: each has its own address, processes, home and scratch folder.

They share a bridge and have no route out, since Ray reaches out by default. Nothing outlives the outermost process.

    python tests/cluster/network.py COMMAND...    runs the command on the head of a cluster of three nodes
    python tests/cluster/network.py --empty COMMAND...    runs it on the first machine, with no cluster
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = "SPARK_CORE_TEST_NETWORK"
HEAD = "10.77.0.1:6379"
UNSHARE = ["unshare", "--net", "--pid", "--uts", "--mount-proc", "--fork", "--kill-child"]
AS_ROOT = [] if os.getuid() == 0 else ["--map-root-user"]
SMALL_STORE = "--object-store-memory=300000000"
# The first process of a namespace must collect its orphans. It ends, and the machine with it, when its input does.
INIT = "import signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); print(flush=True); sys.stdin.read()"


def why_not():
    """None if namespaces can be made."""
    if not (shutil.which("unshare") and shutil.which("nsenter") and shutil.which("ip")):
        return "the cluster tests need Linux, with util-linux and iproute2"
    probe = [*UNSHARE, *AS_ROOT, "ip", "link", "add", "name", "probe", "type", "bridge"]
    done = subprocess.run(probe, capture_output=True, text=True, check=False)
    return f"network namespaces cannot be made: {done.stderr.strip()}" if done.returncode else None


def run_inside(command, **options):
    """Runs a command on the first machine of a new network."""
    with tempfile.TemporaryDirectory(prefix="net", dir="/tmp") as folder:  # Ray's socket paths must be short
        own = Path(folder, "own")
        kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        variables = {name: value for name, value in kept.items() if not name.startswith("RAY_")} | {
            FOLDER: folder,
            "HOME": str(own / "home"),
            "RAY_TMPDIR": str(own),
            "SPARK_LOCAL_DIRS": str(own / "scratch"),
            "PYTHONPATH": str(ROOT),
            "RAY_worker_niceness": "0",  # the nodes share this machine's cores with whatever else runs
            "RAY_USAGE_STATS_ENABLED": "0",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        inside = [*UNSHARE, *AS_ROOT, sys.executable, __file__, "--inside", *command]
        return subprocess.run(inside, env=variables, cwd=ROOT, check=False, **options)


def _settle(number):
    """The commands that give a machine its name and its own files."""
    folder = Path(os.environ[FOLDER])
    private = folder / f"machine{number}"
    for path in (folder / "own", private / "scratch", private / "home" / ".ray"):
        path.mkdir(0o700, parents=True, exist_ok=True)
    (private / "home" / "ray_bootstrap_config.yaml").write_text("{}")
    (private / "hosts").write_text(f"127.0.0.1 localhost\n10.77.0.{number} machine{number}\n")
    return (
        f"ip link set lo up && hostname machine{number} && mount --bind {private}/hosts /etc/hosts && "
        f"mount --bind {private} {folder}/own"
    )


class Machine:
    def __init__(self, number):
        self.host, self.files = f"10.77.0.{number}", Path(os.environ[FOLDER], f"machine{number}")
        command = [*UNSHARE, "sh", "-c", f'{_settle(number)} && exec "$@"', "sh", sys.executable, "-c", INIT]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._process.stdout.readline()
        self._init = subprocess.check_output(["pgrep", "-P", str(self._process.pid)], text=True).strip()
        link = f"link{number}"
        subprocess.run(f"ip link add name {link} type veth peer name eth0 netns {self._init}".split(), check=True)
        subprocess.run(f"ip link set {link} master hub up".split(), check=True)
        self.run("sh", "-c", f"ip address add {self.host}/24 dev eth0 && ip link set eth0 up").check_returncode()
        if (token := Path.home() / ".ray" / "auth_token").exists():
            shutil.copy(token, self.files / "home" / ".ray")

    def start(self, *command, **variables):
        entered = ["nsenter", "-t", self._init, "--net", "--pid", "--mount", "--uts", *map(str, command)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(entered, env=os.environ | variables, text=True, **pipes)

    def run(self, *command, **variables):
        process = self.start(*command, **variables)
        output = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, *output)

    def join(self, store=SMALL_STORE, **variables):
        return self.start(*spark_core("cluster", "join", HEAD, "--cores=1", "--memory=4g", "--", store), **variables)

    def unplug(self):
        """Its processes go on, and nobody hears from them."""
        self.run("ip", "link", "set", "eth0", "down").check_returncode()

    def crash(self):
        if self._process.poll() is None:
            os.kill(int(self._init), signal.SIGKILL)
            self._process.communicate()


def spark_core(*words):
    return [sys.executable, "-m", "spark_core", *map(str, words)]


def start_cluster(*head_options, store=SMALL_STORE):
    """A head on this machine, and two more machines that join it."""
    words = "cluster", "start", "--host=10.77.0.1", "--cores=1", "--memory=4g", "--", store
    subprocess.run(spark_core(*words, *head_options), check=True, stdout=subprocess.DEVNULL)
    machines = [Machine(number) for number in (2, 3)]
    for joining in [machine.join(store) for machine in machines]:
        _, errors = joining.communicate()
        assert not joining.returncode, errors
    return machines


def main(words):
    if words[0] == "--inside":
        bridge = "ip link add name hub type bridge && ip address add 10.77.0.1/24 dev hub && ip link set hub up"
        subprocess.run(["sh", "-c", f"{_settle(1)} && {bridge}"], check=True)
        child = subprocess.Popen(words[1:])
        while (ended := os.wait())[0] != child.pid:
            pass
        return os.waitstatus_to_exitcode(ended[1])
    if words[0] == "--empty":
        return run_inside(words[1:]).returncode
    if words[0] == "--cluster":
        _machines = start_cluster("--include-dashboard=false", store="--object-store-memory=2000000000")
        return subprocess.call(words[1:])
    return run_inside([sys.executable, __file__, "--cluster", *words]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
