"""Rows through an outside command."""

import shlex
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def pipe_through(command: str, env: dict[str, str], check: bool, rows: Iterator[Any]) -> Iterator[str]:
    """The command is split into words and run without a shell, with `env` as its whole environment."""
    errors: list[BaseException] = []
    with subprocess.Popen(shlex.split(command), env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        feed, printed = process.stdin, process.stdout
        assert feed is not None
        assert printed is not None

        def write_rows() -> None:
            try:
                with suppress(BrokenPipeError), feed:  # a command such as `head` stops reading
                    for row in rows:
                        feed.write(str(row).rstrip("\n").encode() + b"\n")
            except BaseException as error:
                errors.append(error)

        writer = threading.Thread(target=write_rows, daemon=True)
        writer.start()
        try:
            for line in printed:
                yield line.rstrip(b"\n").decode()
        except BaseException:
            process.kill()
            raise
        finally:
            writer.join()
    if errors:
        raise errors[0]
    if check and process.returncode:
        raise RuntimeError(f"The command {command!r} ended with status {process.returncode}.")
