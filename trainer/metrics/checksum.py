"""A CRC at the end of a cached file's content. Damage that still parses would give wrong scores."""

import zlib
from collections.abc import Iterable
from functools import reduce

# The CRC of any content that is followed by its own.
_RESIDUE = 0x2144DF1C


def seal_of(pieces: Iterable[bytes]) -> bytes:
    """What to append to the content."""
    return _crc(pieces).to_bytes(4, "little")


def is_whole(sealed: Iterable[bytes]) -> bool:
    return _crc(sealed) == _RESIDUE


def _crc(pieces: Iterable[bytes]) -> int:
    return reduce(lambda crc, piece: zlib.crc32(piece, crc), pieces, 0)
