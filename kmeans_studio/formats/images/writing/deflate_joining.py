"""Joining deflate streams (RFC 1951) that were compressed apart.

libdeflate always ends its stream, and has no way to flush. So walk the stream to its last block, clear
that block's "final" bit, and pad to a whole byte with an empty stored block; another stream may follow.
"""

from typing import Any

import numpy as np

from kmeans_studio.native.compiling import inline, kernel

_LENGTH_ORDER = np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15])
_FIXED_LENGTHS = np.repeat([8, 9, 7, 8, 5], [144, 112, 24, 8, 32])
_END_OF_BLOCK = 256


def leave_open(stream: bytes | bytearray) -> bytes:
    data = np.frombuffer(bytearray(stream) + bytes(8), np.uint8)
    last_block, end = _walk(data, np.empty(320, np.int64), np.empty((2, 2**15), np.uint16))
    data[last_block // 8] ^= 1 << last_block % 8
    return data[: (end + 3 + 7) // 8].tobytes() + b"\x00\x00\xff\xff"


@inline
def _peek(data: Any, position: int, count: int) -> int:
    at = np.uint64(position >> 3)
    window = np.int64(data[at]) | np.int64(data[at + np.uint64(1)]) << 8 | np.int64(data[at + np.uint64(2)]) << 16
    return window >> (position & 7) & ((1 << count) - 1)


@inline
def _build_code(lengths: Any, table: Any) -> int:
    """Fill a look-up table with `symbol << 4 | length`, and return how many bits index it."""
    longest = code = 0
    for length in lengths:
        longest = max(longest, length)
    for length in range(1, longest + 1):
        for symbol in range(len(lengths)):
            if lengths[symbol] == length:
                mirrored = 0
                for bit in range(length):
                    mirrored = mirrored << 1 | code >> bit & 1
                for slot in range(mirrored, 1 << longest, 1 << length):
                    table[slot] = symbol << 4 | length
                code += 1
        code <<= 1
    return longest


@inline
def _read_lengths(data: Any, position: int, lengths: Any, table: Any) -> Any:
    """Read a dynamic block's header. Returns the position after it, and the sizes of its two codes."""
    literals, distances = _peek(data, position, 5) + 257, _peek(data, position + 5, 5) + 1
    listed, position = _peek(data, position + 10, 4) + 4, position + 14
    for place in range(19):
        lengths[_LENGTH_ORDER[place]] = _peek(data, position + 3 * place, 3) if place < listed else 0
    position += 3 * listed
    width, filled = _build_code(lengths[:19], table), 0
    while filled < literals + distances:
        entry = np.int64(table[_peek(data, position, width)])
        symbol, position = entry >> 4, position + (entry & 15)
        extra = 0 if symbol < 16 else 7 if symbol == 18 else symbol - 14
        repeats = _peek(data, position, extra) + (1 if symbol < 16 else 11 if symbol == 18 else 3)
        position += extra
        for _ in range(repeats):
            lengths[filled] = symbol if symbol < 16 else lengths[filled - 1] if symbol == 16 else 0
            filled += 1
    return position, literals, distances


@kernel
def _walk(data: Any, lengths: Any, tables: Any) -> Any:
    """The bit positions at which the last block starts and ends."""
    position = 0
    while True:
        start, kind = position, _peek(data, position + 1, 2)
        position += 3
        if kind == 0:
            position = (position + 7) // 8 * 8
            position += 32 + 8 * _peek(data, position, 16)
        else:
            literals, distances = 288, 32
            for symbol in range(320):
                lengths[symbol] = _FIXED_LENGTHS[symbol]
            if kind == 2:
                position, literals, distances = _read_lengths(data, position, lengths, tables[0])
            literal_width = _build_code(lengths[:literals], tables[0])
            distance_width = _build_code(lengths[literals : literals + distances], tables[1])
            symbol = 0
            while symbol != _END_OF_BLOCK:
                entry = np.int64(tables[0, _peek(data, position, literal_width)])
                symbol, position = entry >> 4, position + (entry & 15)
                if symbol > _END_OF_BLOCK:
                    position += max(0, symbol - 261) // 4 if symbol < 285 else 0
                    entry = np.int64(tables[1, _peek(data, position, distance_width)])
                    position += (entry & 15) + max(0, (entry >> 4) - 2) // 2
        if _peek(data, start, 1):
            return start, position
