"""Starts and stops this machine's Ray nodes. Each runs under one recorded process, and only its family is ended."""

from __future__ import annotations

import glob
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from spark_core.errors import PySparkRuntimeError

from . import safety

_START_SECONDS = 120
_STOP_SECONDS = 2
_READY = b"This command will now block"


def _records() -> str:
    """How the names of this machine's records start. A home may be shared by the nodes."""
    return os.path.join(safety.state_folder(), f"node-{socket.gethostname()}-")


def _birth(process: psutil.Process) -> str:
    """Tells it from a later process with the same id. Unlike the time of day, it does not move with the clock."""
    return f"{process.create_time() - psutil.boot_time():.2f} {process.cmdline()}"


def start_node(host: str | None, head: str | None, options: Sequence[str]) -> None:
    """A head, or with `head` a node that joins one. `options` are those of `ray start`."""
    if head is None:
        safety.make_token()
        host = host or "127.0.0.1"
        words = ["--head", "--disable-usage-stats", f"--dashboard-host={host}"]
    elif not safety.has_token():
        raise PySparkRuntimeError(f"Copy the head's token, ~/.ray/auth_token, to {safety.token_path()} first.")
    elif safety.is_loopback(host := host or _address_towards(head)):
        raise PySparkRuntimeError("A head on loopback takes no other nodes. Start it with --host and its own address.")
    else:
        words = [f"--address={head}"]
    command = [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block", f"--node-ip-address={host}"]
    log = os.path.join(safety.state_folder(), f"start-{socket.gethostname()}-{os.getpid()}.log")
    with open(log, "wb") as output:
        process = psutil.Popen(
            [*command, *words, *options],
            env={**os.environ, **safety.node_environment(host)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=os.sep,
            start_new_session=True,
        )
    try:
        _wait_until_ready(process, log)
        with open(f"{_records()}{process.pid}", "w") as record:
            record.write(_birth(process))
    except BaseException:
        _end(process)
        raise


def _address_towards(head: str) -> str:
    host, _, port = head.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), 5) as connection:
            return connection.getsockname()[0]
    except (OSError, ValueError) as error:
        raise PySparkRuntimeError(f"No head answers at {head}: {error}.") from None


def _wait_until_ready(process: psutil.Popen, log: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        has_failed = process.poll() is not None or time.monotonic() > deadline
        with open(log, "rb") as file:
            output = file.read()
        if has_failed:
            ending = "\n".join(output.decode(errors="replace").splitlines()[-10:])
            raise PySparkRuntimeError(f"Ray did not start on {socket.gethostname()}. {log} ends:\n{ending}")
        if _READY in output:
            return
        time.sleep(0.1)


def _end(supervisor: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [supervisor, *supervisor.children(recursive=True)]
        supervisor.terminate()
        psutil.wait_procs([supervisor], _STOP_SECONDS)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()  # psutil makes sure that the id still stands for the same process


def stop_nodes() -> int:
    """Ends the nodes that `start_node` has started here, and says how many."""
    stopped, prefix = 0, _records()
    for record in glob.glob(f"{glob.escape(prefix)}*"):
        if (number := record.removeprefix(prefix)).isdigit():
            with open(record) as file, suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                if _birth(process := psutil.Process(int(number))) == file.read():
                    _end(process)
                    stopped += 1
            os.remove(record)
    return stopped
