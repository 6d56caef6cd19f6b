"""The order of the columns that `agg({...})` gives. In Spark it is that of a hash map, and programs rely on it."""

from collections.abc import Collection

_MASK = (1 << 32) - 1
_SMALL = 4  # a larger map is copied into a trie


def _string_hash(text: str) -> int:
    code = 0
    for unit in memoryview(text.encode("utf-16-le", "surrogatepass")).cast("H"):
        code = (31 * code + unit) & _MASK
    return code


def _scrambled(code: int) -> int:
    code = (code + ~(code << 9)) & _MASK
    code ^= code >> 14
    code = (code + (code << 4)) & _MASK
    return code ^ code >> 10


def _trie_order(keys: list[str], shift: int = 0) -> list[str]:
    """Five bits choose a slot at each level, and keys that have theirs alone come first."""
    slots: dict[int, list[str]] = {}
    for key in keys:
        slots.setdefault(_scrambled(_string_hash(key)) >> shift & 31, []).append(key)
    groups = [slots[slot] for slot in sorted(slots, key=lambda slot: (len(slots[slot]) > 1, slot))]
    return [key for own in groups for key in (own if len(own) == 1 or shift >= 30 else _trie_order(own, shift + 5))]


def in_jvm_order(keys: Collection[str]) -> list[str]:
    if len(keys) > _SMALL:
        return _trie_order(list(keys))
    return sorted(keys, key=lambda key: (_string_hash(key) ^ _string_hash(key) >> 16) & 15)
