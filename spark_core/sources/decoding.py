"""What becomes of bytes that are not UTF-8."""

import re
import sys


def repair_utf8(data: bytes) -> bytes:
    """Valid UTF-8, with U+FFFD wherever Spark shows one."""
    # Java gives one replacement for an encoded surrogate, where Python gives one for each byte. Otherwise they agree.
    return re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", data).decode(errors="replace").encode()


def warn_not_utf8(path: str, line: int) -> None:
    """Tells the user of the first bad line of a file. Lines count from 1."""
    sys.stderr.write(f"spark-core: {path}, line {line}: bytes that are not UTF-8 were replaced with U+FFFD\n")
