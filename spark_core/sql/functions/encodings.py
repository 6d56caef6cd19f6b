"""Hashes, ciphers and bitmaps."""

from __future__ import annotations

from spark_core.errors import PySparkValueError

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    given,
    or_literal,
)


def crc32(col: ColumnOrName) -> Column:
    return call("crc32", col)


def hash(*cols: ColumnOrName) -> Column:
    return call("hash", *cols)


def md5(col: ColumnOrName) -> Column:
    return call("md5", col)


def sha(col: ColumnOrName) -> Column:
    return call("sha", col)


def sha1(col: ColumnOrName) -> Column:
    return call("sha1", col)


def sha2(col: ColumnOrName, numBits: int) -> Column:
    if numBits not in (0, 224, 256, 384, 512):
        raise PySparkValueError(f"`numBits` is 0, 224, 256, 384 or 512, not {numBits}.", "VALUE_NOT_ALLOWED")
    return call("sha2", col, lit(numBits))


def xxhash64(*cols: ColumnOrName) -> Column:
    return call("xxhash64", *cols)


def aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    return call("aes_decrypt", input, key, or_literal(mode, "GCM"), or_literal(padding, "DEFAULT"), or_literal(aad, ""))


def aes_encrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    iv: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    return call(
        "aes_encrypt",
        input,
        key,
        or_literal(mode, "GCM"),
        or_literal(padding, "DEFAULT"),
        or_literal(iv, ""),
        or_literal(aad, ""),
    )


def bitmap_bit_position(col: ColumnOrName) -> Column:
    return call("bitmap_bit_position", col)


def bitmap_bucket_number(col: ColumnOrName) -> Column:
    return call("bitmap_bucket_number", col)


def bitmap_count(col: ColumnOrName) -> Column:
    return call("bitmap_count", col)


def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    return call("hmac", key, message, *given(algorithm))


def try_aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    return call(
        "try_aes_decrypt", input, key, or_literal(mode, "GCM"), or_literal(padding, "DEFAULT"), or_literal(aad, "")
    )
