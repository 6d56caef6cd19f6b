"""Real servers on loopback, for as long as the tests need them."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _serving(command, port, **options):
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        assert server.poll() is None, f"{command[0]} did not start"
        yield
    finally:
        server.terminate()
        server.wait()


@contextmanager
def s3_server():
    """Its endpoint."""
    port = _free_port()
    with _serving([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port):
        yield f"http://127.0.0.1:{port}"


def postgres_programs():
    """The folder that has them, or None."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and os.path.dirname(os.path.realpath(found))


@contextmanager
def postgres_server(password):
    """Its port. The user is `tester`."""
    programs, port = postgres_programs(), _free_port()
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        with open(secret := f"{folder}/password", "w") as file:
            file.write(password)
        for path in (folder, secret) if user else ():
            shutil.chown(path, user)
        data, as_user = ["-D", f"{folder}/data"], {"user": user, "cwd": folder}
        login = ["-U", "tester", "-A", "scram-sha-256", "--pwfile", secret]
        make = [f"{programs}/initdb", *data, *login, "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(make, check=True, capture_output=True, **as_user)
        with _serving(
            [f"{programs}/postgres", *data, "-h", "127.0.0.1", "-p", str(port), "-k", folder], port, **as_user
        ):
            while subprocess.run(
                [f"{programs}/pg_isready", "-q", "-h", folder, "-p", str(port)], check=False
            ).returncode:
                time.sleep(0.05)
            yield port
