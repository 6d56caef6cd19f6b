"""Checksums, cryptographic hashes and AES."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels import digests
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import relabel
from spark_core.expressions.functions import STR_CONCAT
from spark_core.expressions.sql import declare
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import BYTES, INT, STR, Constant, Expression

from ..terms import Apply, Literal, Operation, Term
from ..values import null_of
from .coercion import expect
from .declaring import Prepared, builtin, composed, computed, direct, titled
from .failing import from_extra
from .registry import Call

_DIGEST = declare(digests, "digest", (BYTES,), BYTES, with_option=True)
_LOWER_HEX = declare(digests, "hex", (BYTES,), STR)
_HMAC_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
_PADDINGS, _IV_SIZES = {"ECB": "PKCS", "CBC": "PKCS", "GCM": "NONE"}, {"ECB": 0, "CBC": 16, "GCM": 12}
_BLOCK = 16


def _hashed(data: Expression, bits: int) -> Expression:
    return _LOWER_HEX(_DIGEST(data, constants=(bits,)))


builtin("crc32", [t.BINARY], t.LONG)(direct(declare(digests, "crc32", (BYTES,), INT)))
builtin("md5", [t.BINARY], t.STRING)(lambda _, data: _hashed(data, 128))
builtin("sha sha1", [t.BINARY], t.STRING)(lambda _, data: _hashed(data, 160))


@builtin("sha2", [t.BINARY, Prepared(t.INTEGER)], t.STRING, nullable=True)
def _sha2(_: Apply, data: Expression, bits: Constant) -> Expression:
    return _hashed(data, bits.value or 256) if bits.value in (0, 224, 256, 384, 512) else null_of(t.STRING)


def _hmac_hash(key: bytes, algorithm: str) -> str:
    name = algorithm.lower().replace("-", "")
    if name not in _HMAC_HASHES:
        raise SparkRuntimeException(f"hmac has no hash {algorithm!r}.", "INVALID_PARAMETER_VALUE.HMAC_ALGORITHM")
    if not key:
        raise SparkRuntimeException("The key of hmac is empty.", "INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR")
    return name


def _hmac(key: bytes, message: bytes, algorithm: str) -> bytes:
    from hmac import digest

    return digest(key, message, _hmac_hash(key, algorithm))


def _lower_hmac(_: Apply, key: Expression, message: Expression, algorithm: Expression) -> Expression:
    from hashlib import new

    if type(key) is not Constant or type(algorithm) is not Constant:
        return by_row(_hmac, BYTES, key, message, algorithm)
    hashed = new(_hmac_hash(key.value, algorithm.value), key.value)
    block = (hashed.digest() if len(key.value) > hashed.block_size else key.value).ljust(hashed.block_size, b"\0")
    for mask in (0x36, 0x5C):
        pad = Constant(bytes([byte ^ mask for byte in block]), BYTES)
        joined = STR_CONCAT(relabel(pad, STR), relabel(message, STR))
        message = _DIGEST(relabel(joined, BYTES), constants=(8 * hashed.digest_size,))
    return message


_HMAC = Operation("hmac", _lower_hmac)


def _with_defaults(call: Call, *defaults: str | bytes) -> list[Term]:
    """Two binary arguments, and those that may follow."""
    kinds = [t.STRING if isinstance(default, str) else t.BINARY for default in (b"", b"", *defaults)]
    given = [expect(call, position, kinds[position]) for position in range(len(call.arguments))]
    return [*given, *list(map(Literal, defaults, kinds[2:]))[len(given) - 2 :]]


composed("hmac", 2, 3, titled(None, "SHA-256", first=2))(
    lambda call, *_: Apply(_HMAC, tuple(_with_defaults(call, "SHA-256")), t.BINARY, nullable=True, may_raise=True)
)


class _Aes:
    def __init__(self, key: bytes, mode: str, padding: str) -> None:
        self.ciphers, self.mode = from_extra("cryptography.hazmat.primitives.ciphers", "crypto"), mode.upper()
        if len(key) not in (16, 24, 32):
            words = f"An AES key has 16, 24 or 32 bytes, not {len(key)}."
            raise SparkRuntimeException(words, "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH")
        if self.mode not in _PADDINGS or padding.upper() not in ("DEFAULT", _PADDINGS[self.mode]):
            raise SparkRuntimeException(f"There is no AES-{mode} with {padding}.", "UNSUPPORTED_FEATURE.AES_MODE")
        self.key, self.iv_size = self.ciphers.algorithms.AES(key), _IV_SIZES[self.mode]
        self.gcm = from_extra("cryptography.hazmat.primitives.ciphers.aead", "crypto").AESGCM(key)
        self.errors = ValueError, from_extra("cryptography.exceptions", "crypto").InvalidTag

    def blocks(self, iv: bytes, aad: bytes) -> Any:
        if aad:
            raise SparkRuntimeException("Only GCM takes additional data.", "UNSUPPORTED_FEATURE.AES_MODE_AAD")
        return self.ciphers.Cipher(self.key, self.ciphers.modes.CBC(iv) if self.iv_size else self.ciphers.modes.ECB())


_aes = lru_cache(maxsize=16)(_Aes)


def _encrypt(data: bytes, key: bytes, mode: str, padding: str, iv: bytes, aad: bytes) -> bytes:
    aes = _aes(key, mode, padding)
    if iv and len(iv) != aes.iv_size:
        condition = "INVALID_PARAMETER_VALUE.AES_IV_LENGTH" if aes.iv_size else "UNSUPPORTED_FEATURE.AES_MODE_IV"
        raise SparkRuntimeException(f"The IV of {mode} has {aes.iv_size} bytes, not {len(iv)}.", condition)
    iv, missing = iv or os.urandom(aes.iv_size), _BLOCK - len(data) % _BLOCK
    if aes.mode == "GCM":
        return iv + aes.gcm.encrypt(iv, data, aad)
    return iv + aes.blocks(iv, aad).encryptor().update(data + bytes([missing]) * missing)


def _decrypt(data: bytes, key: bytes, mode: str, padding: str, aad: bytes) -> bytes:
    aes = _aes(key, mode, padding)
    iv, body = data[: aes.iv_size], data[aes.iv_size :]
    try:
        if aes.mode == "GCM":
            return aes.gcm.decrypt(iv, body, aad)
        plain = aes.blocks(iv, aad).decryptor().update(body)
        if len(body) % _BLOCK or (plain and not (0 < plain[-1] <= _BLOCK and plain.endswith(plain[-1:] * plain[-1]))):
            raise ValueError("padding")
    except aes.errors:
        words = "The data cannot be decrypted with this key. try_aes_decrypt gives NULL for it."
        raise SparkRuntimeException(words, "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR") from None
    return plain[: -plain[-1]] if plain else plain


def _try_decrypt(*arguments: Any) -> bytes | None:
    try:
        return _decrypt(*arguments)
    except SparkRuntimeException:
        return None


@composed("aes_encrypt", 2, 6, titled(None, "GCM", "DEFAULT", "", "", first=2))
def _aes_encrypt(call: Call, *_: Term) -> Term:
    return computed(_encrypt, t.BINARY, *_with_defaults(call, "GCM", "DEFAULT", b"", b""), nullable=True)


@composed("aes_decrypt try_aes_decrypt", 2, 5, titled(None, "GCM", "DEFAULT", "", first=2))
def _aes_decrypt(call: Call, *_: Term) -> Term:
    decrypt = _decrypt if call.name == "aes_decrypt" else _try_decrypt
    return computed(decrypt, t.BINARY, *_with_defaults(call, "GCM", "DEFAULT", b""), nullable=True)
