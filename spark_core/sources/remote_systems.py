"""The file system for a URI, made from Hadoop's settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from spark_core.errors import PySparkImportError, PySparkNotImplementedError

_AZURE = ".core.windows.net"
S3_SCHEMES = ("s3", "s3a", "s3n")


def _refuse(settings: Mapping[str, str], key: str, advice: str) -> None:
    if settings.get(key):
        raise PySparkNotImplementedError(f"The setting {key} is not built. {advice}")


def s3_arguments(bucket: str, given: Mapping[str, str]) -> dict[str, Any]:
    """For pyarrow's file system."""
    import os

    from pyarrow import fs

    own = f"fs.s3a.bucket.{bucket}.".lower()
    settings = {**given, **{f"fs.s3a.{key.removeprefix(own)}": given[key] for key in given if key.startswith(own)}}
    for key in ("fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm"):
        _refuse(settings, key, "Set the bucket's default encryption.")

    def get(name: str) -> str | None:
        return settings.get(f"fs.s3a.{name}") or None

    endpoint = get("endpoint") or os.environ.get("AWS_ENDPOINT_URL")
    is_plain = (get("connection.ssl.enabled") or "").lower() == "false"
    scheme, _, host = (endpoint or "").rpartition("://")
    region = get("endpoint.region") or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    return {
        "access_key": get("access.key"),
        "secret_key": get("secret.key"),
        "session_token": get("session.token"),
        "role_arn": get("assumed.role.arn"),
        "anonymous": "Anonymous" in (get("aws.credentials.provider") or "") and not get("access.key"),
        "region": region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        "endpoint_override": host.rstrip("/") or None,
        "scheme": scheme or ("http" if is_plain else "https"),
        "force_virtual_addressing": (get("path.style.access") or "").lower() == "false",
    }


def _s3(bucket: str, given: Mapping[str, str]) -> tuple[Any, str]:
    from pyarrow import fs

    return fs.S3FileSystem(**s3_arguments(bucket, given)), bucket


def _google(bucket: str, settings: Mapping[str, str]) -> tuple[Any, str]:
    from pyarrow import fs

    _refuse(settings, "fs.gs.auth.service.account.json.keyfile", "Name the file in GOOGLE_APPLICATION_CREDENTIALS.")
    scheme, _, host = settings.get("fs.gs.storage.root.url", "").rpartition("://")
    system = fs.GcsFileSystem(
        anonymous=settings.get("fs.gs.auth.type", "").upper() == "UNAUTHENTICATED",
        scheme=scheme or None,
        endpoint_override=host.rstrip("/") or None,
        project_id=settings.get("fs.gs.project.id"),
    )
    return system, bucket


def _azure(authority: str, settings: Mapping[str, str]) -> tuple[Any, str]:
    from pyarrow import fs

    container, _, host = authority.partition("@")

    def get(name: str) -> str | None:
        return settings.get(f"fs.azure.{name}.{host.lower()}", settings.get(f"fs.azure.{name}"))

    token_url = get("account.oauth2.client.endpoint")
    account, _, cloud = re.split(r"(\.dfs|\.blob|$)", host, maxsplit=1)
    scheme, _, endpoint = (get("abfs.endpoint") or "").rpartition("://")
    system = fs.AzureFileSystem(
        account,
        blob_storage_authority=endpoint or f".blob{cloud or _AZURE}",
        dfs_storage_authority=endpoint or f".dfs{cloud or _AZURE}",
        blob_storage_scheme=scheme or "https",
        dfs_storage_scheme=scheme or "https",
        account_key=get("account.key"),
        sas_token=get("sas.fixed.token"),
        client_id=get("account.oauth2.client.id"),
        client_secret=get("account.oauth2.client.secret"),
        tenant_id=token_url and token_url.split("/")[3],
    )
    return system, container


def _through_fsspec(protocol: str, **fixed: Any) -> Callable[[str, Mapping[str, str]], tuple[Any, str]]:
    def make(authority: str, _: Mapping[str, str]) -> tuple[Any, str]:
        from pyarrow import fs

        try:
            from fsspec.implementations.webhdfs import WebHDFS
            from hdfs_native.fsspec import HdfsFileSystem
        except ImportError:
            raise PySparkImportError("HDFS needs its client: pip install 'spark-core[hdfs]'") from None
        host, _colon, port = authority.partition(":")
        system = (
            HdfsFileSystem(host or None, int(port) if port else None)
            if protocol == "hdfs"
            else WebHDFS(host, int(port or 9870), **fixed)
        )
        return fs.PyFileSystem(fs.FSSpecHandler(system)), ""

    return make


MAKERS: dict[str, Callable[[str, Mapping[str, str]], tuple[Any, str]]] = {
    **dict.fromkeys(S3_SCHEMES, _s3),
    "gs": _google,
    **dict.fromkeys(("abfs", "abfss"), _azure),
    "hdfs": _through_fsspec("hdfs"),
    "webhdfs": _through_fsspec("webhdfs"),
    "swebhdfs": _through_fsspec("webhdfs", use_https=True),
}


@lru_cache(maxsize=32)
def system_for(scheme: str, authority: str, access: tuple[tuple[str, str], ...]) -> tuple[Any, str]:
    """A `pyarrow.fs` file system, and what comes before a URI's path in it."""
    return MAKERS[scheme](authority, dict(access))
