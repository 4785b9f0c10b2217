"""Joining deflate streams (RFC 1951) that were compressed apart.

libdeflate always ends its stream, and has no way to flush. So walk the stream to its last block, clear
that block's "final" bit, and pad to a whole byte with an empty stored block; another stream may follow.
"""

import numpy as np

from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import int64, uint64

_STORED = 0
_DYNAMIC = 2
_BLOCK_HEADER_BITS = 3
_EMPTY_STORED_BLOCK = b"\x00\x00\xff\xff"  # after its header, which is all zeros
_END_OF_BLOCK = 256
_LONGEST_MATCH = 285
_MOST_LITERALS = 288  # the code for literals also holds the lengths of matches
_MOST_DISTANCES = 32
_LONGEST_CODE = 15  # bits
_FIXED_LENGTHS = np.repeat([8, 9, 7, 8, 5], [144, 112, 24, 8, _MOST_DISTANCES])
# A dynamic block lists its code lengths in a code of their own, with three symbols for repeats.
_LENGTH_ORDER = np.array([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15])
_REPEAT_LAST = 16
_REPEAT_BITS = np.array([0] * 16 + [2, 3, 7])
_FEWEST_REPEATS = np.array([1] * 16 + [3, 3, 11])


def leave_open(stream: bytes | bytearray) -> bytes:
    data = np.frombuffer(bytearray(stream) + bytes(8), np.uint8)
    lengths = np.empty(_MOST_LITERALS + _MOST_DISTANCES, np.int64)
    literal_table, distance_table = np.empty((2, 2**_LONGEST_CODE), np.uint16)
    last_block, end = _walk(data, lengths, literal_table, distance_table)
    data[last_block // 8] ^= 1 << last_block % 8
    return data[: (end + _BLOCK_HEADER_BITS + 7) // 8].tobytes() + _EMPTY_STORED_BLOCK


@inline
def _peek(data: np.ndarray, position: int, count: int) -> int:
    """Up to 16 bits, from a position that is counted in bits."""
    at = position >> 3
    window = int64(data[uint64(at)]) | int64(data[uint64(at + 1)]) << 8 | int64(data[uint64(at + 2)]) << 16
    return window >> (position & 7) & ((1 << count) - 1)


@inline
def _build_code(lengths: np.ndarray, table: np.ndarray) -> int:
    """Fill a look-up table with `symbol << 4 | length`, and return how many bits index it."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    code = 0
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
def _read_symbol(data: np.ndarray, position: int, table: np.ndarray, width: int) -> tuple[int, int]:
    """The symbol, and the position after it."""
    entry = int64(table[_peek(data, position, width)])
    return entry >> 4, position + (entry & 15)


@inline
def _read_lengths(data: np.ndarray, position: int, lengths: np.ndarray, table: np.ndarray) -> tuple[int, int, int]:
    """Read a dynamic block's header. Returns the position after it, and the sizes of its two codes."""
    literals = _peek(data, position, 5) + 257
    distances = _peek(data, position + 5, 5) + 1
    listed = _peek(data, position + 10, 4) + 4
    position += 14
    for place in range(len(_LENGTH_ORDER)):
        lengths[_LENGTH_ORDER[place]] = _peek(data, position + 3 * place, 3) if place < listed else 0
    position += 3 * listed
    width = _build_code(lengths[: len(_LENGTH_ORDER)], table)

    filled = 0
    while filled < literals + distances:
        symbol, position = _read_symbol(data, position, table, width)
        repeats = _FEWEST_REPEATS[symbol] + _peek(data, position, _REPEAT_BITS[symbol])
        position += _REPEAT_BITS[symbol]
        length = symbol if symbol < _REPEAT_LAST else 0
        if symbol == _REPEAT_LAST:
            length = lengths[filled - 1]
        for _ in range(repeats):
            lengths[filled] = length
            filled += 1
    return position, literals, distances


@kernel
def _walk(
    data: np.ndarray, lengths: np.ndarray, literal_table: np.ndarray, distance_table: np.ndarray
) -> tuple[int, int]:
    """The bit positions at which the last block of `data` starts and ends. The other arrays are to work in."""
    position = 0
    while True:
        start = position
        is_last = _peek(data, position, 1)
        kind = _peek(data, position + 1, 2)
        position += _BLOCK_HEADER_BITS
        if kind == _STORED:
            position = (position + 7) // 8 * 8
            position += 32 + 8 * _peek(data, position, 16)
        else:
            literals = _MOST_LITERALS
            distances = _MOST_DISTANCES
            for symbol in range(len(lengths)):
                lengths[symbol] = _FIXED_LENGTHS[symbol]
            if kind == _DYNAMIC:
                position, literals, distances = _read_lengths(data, position, lengths, literal_table)
            literal_width = _build_code(lengths[:literals], literal_table)
            distance_width = _build_code(lengths[literals : literals + distances], distance_table)
            symbol = 0
            while symbol != _END_OF_BLOCK:
                symbol, position = _read_symbol(data, position, literal_table, literal_width)
                if symbol > _END_OF_BLOCK:
                    # Skip a match: the extra bits of its length, its distance, and the extra bits of that.
                    position += max(0, symbol - 261) // 4 if symbol < _LONGEST_MATCH else 0
                    distance, position = _read_symbol(data, position, distance_table, distance_width)
                    position += max(0, distance - 2) // 2
        if is_last:
            return start, position
