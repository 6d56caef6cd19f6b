"""Real servers on loopback, for as long as the tests need them."""

import glob
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit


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


class _WebHdfs(BaseHTTPRequestHandler):
    """The requests of Hadoop's REST API that a reader and a writer make, over the server's `folder`."""

    def _answer(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _serve(self):
        url, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given, path = dict(parse_qsl(url.query)), self.server.folder / unquote(url.path).removeprefix("/webhdfs/v1/")

        def status(own, name):
            kind, about = "DIRECTORY" if own.is_dir() else "FILE", own.stat()
            return {"pathSuffix": name, "type": kind, "length": about.st_size, "modificationTime": 0}

        match given["op"]:
            case "CREATE" | "OPEN" | "APPEND" if "datanode" not in given:
                self._answer(307, Location=f"http://127.0.0.1:{self.server.server_port}{self.path}&datanode=true")
            case "CREATE" | "APPEND" as operation:
                with path.open("wb" if operation == "CREATE" else "ab") as file:
                    file.write(data)
                self._answer(201 if operation == "CREATE" else 200)
            case "MKDIRS":
                self._answer(200, {"boolean": not path.mkdir(parents=True, exist_ok=True)})
            case _ if not path.exists():
                self._answer(404, {"RemoteException": {"exception": "FileNotFoundException", "message": url.path}})
            case "OPEN":
                self._answer(200, path.read_bytes()[int(given["offset"]) :][: int(given["length"])])
            case "DELETE":
                self._answer(200, {"boolean": not path.unlink()})
            case "GETFILESTATUS":
                self._answer(200, {"FileStatus": status(path, "")})
            case "LISTSTATUS":
                self._answer(200, {"FileStatuses": {"FileStatus": [status(own, own.name) for own in path.iterdir()]}})

    do_GET = do_PUT = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass


@contextmanager
def webhdfs_server(folder):
    """Its port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _WebHdfs) as server:
        server.folder = folder
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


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
