"""The folder of a Delta table, on this machine or in S3."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from io import BytesIO
from typing import Any
from urllib.parse import unquote

from spark_core.errors import PySparkNotImplementedError
from spark_core.settings import access_in
from spark_core.sources import remote
from spark_core.sources.places import Uri, entry_at, is_remote, names_in, remote_uri
from spark_core.sources.remote_systems import S3_SCHEMES, s3_arguments

_STORAGE_OPTIONS = {
    "access_key": "AWS_ACCESS_KEY_ID",
    "secret_key": "AWS_SECRET_ACCESS_KEY",
    "session_token": "AWS_SESSION_TOKEN",
    "region": "AWS_REGION",
    "anonymous": "AWS_SKIP_SIGNATURE",
    "force_virtual_addressing": "AWS_VIRTUAL_HOSTED_STYLE_REQUEST",
}


def location_of(text: str, settings: Mapping[str, str]) -> str:
    if not is_remote(text):
        return text
    if (scheme := text.partition(":")[0].lower()) not in S3_SCHEMES:
        raise PySparkNotImplementedError(f"Delta tables in a {scheme} store are not built.", "NOT_IMPLEMENTED")
    return remote_uri(text, access_in(settings))


def for_deltalake(location: str) -> tuple[str, dict[str, str] | None]:
    """Its URI and its storage options. A commit is a conditional put, which needs no lock."""
    if not isinstance(location, Uri):
        return location, None
    rest = location.partition("://")[2]
    given: dict[str, Any] = s3_arguments(bucket := rest.partition("/")[0], dict(location.access))
    if given["role_arn"]:
        raise PySparkNotImplementedError("Delta tables do not take fs.s3a.assumed.role.arn. Give the role's keys.")
    options = {key: "true" if own is True else own for name, key in _STORAGE_OPTIONS.items() if (own := given[name])}
    if host := given["endpoint_override"]:
        options["AWS_ENDPOINT_URL"] = f"{given['scheme']}://{f'{bucket}.' * given['force_virtual_addressing']}{host}"
        options["AWS_ALLOW_HTTP"] = str(given["scheme"] == "http").lower()
    return f"s3://{rest}", options


def path_in(location: str, uri: str) -> str:
    """Of a file as the log names it."""
    name = unquote(uri)
    if not isinstance(location, Uri):
        return os.path.join(location, name.removeprefix("file://").removeprefix("file:"))
    scheme, _, rest = name.partition("://")
    return location.at(f"{location.partition(':')[0]}://{rest}" if scheme in S3_SCHEMES else f"{location}/{name}")


def names_at(location: str) -> list[str]:
    return names_in(location) if (entry := entry_at(location)) and entry.is_folder else []


def start_log(location: str) -> None:
    if isinstance(location, Uri):
        remote.put(location, "_delta_log/_started", BytesIO())  # such a store has no empty folders
    else:
        os.makedirs(os.path.join(location, "_delta_log"), exist_ok=True)


def staging_folder(location: str) -> str:
    return tempfile.mkdtemp(prefix="_staging-", dir=None if isinstance(location, Uri) else location)


def move_in(staged: str, location: str, name: str) -> None:
    if isinstance(location, Uri):
        remote.put(location, name, open(staged, "rb"))  # noqa: SIM115
    else:
        os.makedirs(os.path.dirname(path := os.path.join(location, name)), exist_ok=True)
        shutil.move(staged, path)


def remove_from(location: str, name: str) -> None:
    if isinstance(location, Uri):
        remote.remove(location, name)
    else:
        os.remove(os.path.join(location, name))
