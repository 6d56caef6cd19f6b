"""The environment that makes what we start safe: Ray's own defaults reach out, and listen on every address."""

import ipaddress
import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Ray's processes get a home of ours, so tasks and drivers are told the real one.
REAL_HOME = "SPARK_CORE_HOME"
# A job's driver gets its node's interpreter, whatever `python` is on the path there.
PYTHON = "SPARK_CORE_PYTHON"
# With "0" Ray stays on 127.0.0.1, which it otherwise swaps for the machine's routable address.
ROUTABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


def state_folder() -> str:
    os.makedirs(folder := os.path.expanduser("~/.spark-core"), 0o700, exist_ok=True)
    return folder


def token_path() -> str:
    return os.environ.get("RAY_AUTH_TOKEN_PATH") or os.path.expanduser("~/.ray/auth_token")


def has_token() -> bool:
    return "RAY_AUTH_TOKEN" in os.environ or os.path.exists(token_path())


def make_token() -> None:
    if not has_token():
        os.makedirs(os.path.dirname(token_path()), 0o700, exist_ok=True)
        with open(os.open(token_path(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(os.urandom(32).hex())


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def node_environment(host: str) -> dict[str, str]:
    """Even with usage reports off, a head asks cloud metadata addresses unless its home has this file."""
    os.makedirs(home := os.path.join(state_folder(), "ray-home"), exist_ok=True)
    with open(os.path.join(home, "ray_bootstrap_config.yaml"), "w") as file:
        file.write("{}")
    return {
        "HOME": home,
        REAL_HOME: os.path.expanduser("~"),
        PYTHON: sys.executable,
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        **({} if "RAY_AUTH_TOKEN" in os.environ else {"RAY_AUTH_TOKEN_PATH": token_path()}),
        ROUTABLE: "0" if is_loopback(host) else "1",
    }


def restore_home() -> None:
    if home := os.environ.get(REAL_HOME):
        os.environ["HOME"] = home


@contextmanager
def environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
