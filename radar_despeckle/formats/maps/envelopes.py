"""A swath's values as the store keeps them.

They lose nothing: the least change could tip the median filter's choice, or a crack's detection.
"""

import sys

import numpy as np

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Before version 4 they were plain float32. As one of those this is negative, which no envelope is.
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def pack_envelope(values: np.ndarray) -> bytes:
    """Scan x column x slice, as byte x slice x column x scan, so that like bytes lie together."""
    bits = np.ascontiguousarray(values.T, "<f4").view("<u4")
    turned = (bits << 1 | bits >> 31).astype("<u4", copy=False)  # the exponent is now one byte
    return zstd.compress(turned.view(np.uint8).reshape(-1, 4).T.tobytes(), options=_OPTIONS)


def unpack_envelope(stored: bytes, scans: int, slices: int) -> np.ndarray:
    """Raises `ValueError` if it is damaged."""
    if not stored.startswith(_ZSTD_MAGIC):
        return np.frombuffer(stored, "<f4").reshape(scans, -1, slices)
    try:
        planes = np.frombuffer(zstd.decompress(stored), np.uint8).reshape(4, slices, -1, scans)
    except zstd.ZstdError as error:
        raise ValueError(error) from None
    turned = np.stack(list(planes), axis=-1).view("<u4")[..., 0]
    values = np.ascontiguousarray((turned >> 1 | turned << 31).T).view(np.float32)
    values.flags.writeable = False  # the store hands one array to many
    return values
