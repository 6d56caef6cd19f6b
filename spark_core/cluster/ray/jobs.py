"""`--deploy-mode cluster`: the driver runs on the cluster, as a Ray job."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import shutil
import sys
import tempfile
import time

from ray.job_submission import JobStatus, JobSubmissionClient

from spark_core.errors import PySparkRuntimeError
from spark_core.settings import FILE_LISTS
from spark_core.sources.paths import local_path

from . import safety
from .connecting import address_of, host_of

_JOBS_PORT = 8265


def _pack(folder: str, program: list[str], settings: dict[str, str]) -> None:
    """Settings may hold secrets, so they go in a file and not in the command line, which Ray shows and logs."""

    def packed(entry: str) -> str:
        path, mark, name = entry.partition("#")
        own = os.path.join(os.path.basename(tempfile.mkdtemp(dir=folder, prefix="files-")), os.path.basename(path))
        if os.path.isdir(path):
            shutil.copytree(path, os.path.join(folder, own))
        else:
            shutil.copy(path, os.path.join(folder, own))
        return own + mark + name

    lists = {key: ",".join(map(packed, filter(None, settings[key].split(",")))) for key in settings.keys() & FILE_LISTS}
    script = os.path.basename(shutil.copy(local_path(program[0]), folder))
    with open(os.path.join(folder, "spark-core-job.json"), "w") as file:
        json.dump([[script, *program[1:]], settings | lists | {"spark.master": "ray"}], file)


def _client(master: str) -> JobSubmissionClient:
    if not (server := os.environ.get("RAY_API_SERVER_ADDRESS")):
        head = master if master != "ray" else address_of(master)
        if head is None:
            raise PySparkRuntimeError("No cluster is running here. Start one with `spark-core cluster start`.")
        server = f"http://{host_of(head)}:{_JOBS_PORT}"
    try:
        with safety.environment({"RAY_ADDRESS": server}):  # which would win over the argument
            return JobSubmissionClient(server)
    except Exception as error:
        raise PySparkRuntimeError(f"Ray's job server at {server} cannot be used: {error}") from None


def submit(program: list[str], settings: dict[str, str]) -> int:
    """Prints the job's output as it comes, and returns its exit status. Ctrl-C stops the job."""
    logging.disable(logging.INFO)
    client = _client(settings["spark.master"])
    with tempfile.TemporaryDirectory() as folder:
        _pack(folder, program, settings)
        command = f'"${{{safety.PYTHON}:-python}}" -u -m spark_core.cli.job'
        try:
            job = client.submit_job(entrypoint=command, runtime_env={"working_dir": folder})
        except RuntimeError as error:
            raise PySparkRuntimeError(f"Ray did not take the job: {error}") from None
    print(f"spark-core: submitted as the Ray job {job}", file=sys.stderr)

    async def follow() -> None:
        async for text in client.tail_job_logs(job):
            print(text, end="", flush=True)

    try:
        asyncio.run(follow())
        while not (info := client.get_job_info(job)).status.is_terminal():
            time.sleep(0.5)
    except KeyboardInterrupt:
        client.stop_job(job)
        raise
    if not info.driver_exit_code and info.status != JobStatus.SUCCEEDED:
        print(f"spark-core: the job is {info.status}: {info.message}", file=sys.stderr)
        return 1
    return info.driver_exit_code or 0
