"""Decompressing a page into our own buffer. cramjam releases the GIL, and its Snappy is faster than pyarrow's."""

from collections.abc import Callable
from functools import cache
from typing import Any

from spark_core._kernels.parquet_footer import Damaged

_NONE, _SNAPPY, _GZIP, _LZO, _BROTLI, _HADOOP_LZ4, _ZSTD, _LZ4 = range(8)


def needs_pyarrow(codec: int) -> bool:
    """Writers have meant several framings by the first LZ4, and pyarrow knows them all."""
    return codec == _HADOOP_LZ4


@cache
def decompressor(codec: int) -> Callable[[memoryview, memoryview], int] | None:
    if codec == _NONE:
        return None
    import cramjam

    functions: dict[int, Callable[[Any, Any], int]] = {
        _SNAPPY: cramjam.snappy.decompress_raw_into,
        _GZIP: cramjam.gzip.decompress_into,
        _BROTLI: cramjam.brotli.decompress_into,
        _ZSTD: cramjam.zstd.decompress_into,
        _LZ4: lambda data, out: cramjam.lz4.decompress_block_into(data, out, len(out)),
    }
    if codec not in functions:
        name = "LZO" if codec == _LZO else f"the codec {codec}"
        raise Damaged(f"it is compressed with {name}, which spark-core cannot read")
    function = functions[codec]

    def decompress(data: memoryview, out: memoryview) -> int:
        try:
            return function(data, out)
        except cramjam.DecompressionError as error:
            raise Damaged(f"a page cannot be decompressed ({error})") from None

    return decompress
