"""GIF's compression (Welch 1984), in codes that do not depend on the file's colour table.

A code stands for a string of symbols. After each code, a decoder adds one entry to its dictionary: that code's
string and the first symbol of the next. Here symbols 0 to 255 paint an entry of the palette, `KEEP` leaves the
pixel as it is on screen, and the dictionary's entries count from `FIRST_ENTRY`. `pack` turns these into the
numbers of one file, so a palette can be sorted or shortened after its picture has been coded.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import uint64

KEEP = 256
RESTART = 257  # empties the dictionary
FIRST_ENTRY = 258
NONE = -1
_WIDEST_CODE = 12  # bits
_CODES = FIRST_ENTRY + 2**_WIDEST_CODE
_BLOCK_BYTES = 255


class Dictionary(NamedTuple):
    """A tree of strings, each array indexed by code. A child is its parent's string and one more symbol."""

    parent: np.ndarray
    first_child: np.ndarray
    next_sibling: np.ndarray
    first_symbol: np.ndarray
    last_symbol: np.ndarray
    length: np.ndarray
    descendants: np.ndarray


def new_dictionary() -> Dictionary:
    return Dictionary(*np.empty((len(Dictionary._fields), _CODES), np.int16))


def symbol_bits(symbols: int) -> int:
    """GIF's "minimum code size" for so many symbols."""
    return min(max(2, (symbols - 1).bit_length()), 8)


def code_limit(symbols: int) -> int:
    """The first code for which the dictionary has no room. A file spends two codes on restarting and ending."""
    return _CODES - 2 ** symbol_bits(symbols) - 2


@inline
def empty(dictionary: Dictionary) -> None:
    for symbol in range(KEEP + 1):
        dictionary.parent[symbol] = NONE
        dictionary.first_child[symbol] = NONE
        dictionary.first_symbol[symbol] = symbol
        dictionary.last_symbol[symbol] = symbol
        dictionary.length[symbol] = 1
        dictionary.descendants[symbol] = 0


@inline
def child_of(dictionary: Dictionary, code: int, symbol: int) -> int:
    child = dictionary.first_child[code]
    while child != NONE and dictionary.last_symbol[uint64(child)] != symbol:
        child = dictionary.next_sibling[uint64(child)]
    return child


@inline
def add_entry(dictionary: Dictionary, entry: int, code: int, symbol: int) -> None:
    """Make `entry` the string of `code` followed by `symbol`. If there is one already, the entry goes to waste."""
    if child_of(dictionary, code, symbol) != NONE:
        return
    dictionary.parent[entry] = code
    dictionary.first_child[entry] = NONE
    dictionary.next_sibling[entry] = dictionary.first_child[code]
    dictionary.first_child[code] = entry
    dictionary.first_symbol[entry] = dictionary.first_symbol[code]
    dictionary.last_symbol[entry] = symbol
    dictionary.length[entry] = dictionary.length[code] + 1
    dictionary.descendants[entry] = 0
    while code != NONE:
        dictionary.descendants[code] += 1
        code = dictionary.parent[code]


@inline
def code_width(entries: int, bits: int) -> int:
    """The bits of a code that follows `entries` others since the dictionary was empty."""
    width = bits + 1
    while width < _WIDEST_CODE and (1 << bits) + 1 + entries >= 1 << width:
        width += 1
    return width


def pack(codes: np.ndarray, numbers: np.ndarray, bits: int) -> bytes:
    """A GIF's image data. `numbers` gives the file's index for each symbol up to `KEEP`, all under `2**bits`."""
    packed = np.empty(2 * len(codes) + 8, np.uint8)
    size = _pack_codes(frozen(codes), numbers.astype(np.int64), bits, packed)
    return bytes([bits]) + _in_blocks(packed[:size].tobytes())


def _in_blocks(data: bytes) -> bytes:
    """GIF cuts all its data into short blocks, each after its length, and ends with an empty one."""
    blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    return b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


@kernel
def _pack_codes(codes: np.ndarray, numbers: np.ndarray, bits: int, packed: np.ndarray) -> int:
    """Write a restart, the codes and the end code into `packed`, lowest bit first. Returns the bytes used."""
    restart = 1 << bits
    waiting = restart
    waiting_bits = bits + 1
    size = 0
    entries = 0
    for position in range(len(codes) + 1):
        if position == len(codes):
            number = restart + 1
        elif codes[position] <= KEEP:
            number = numbers[codes[position]]
        elif codes[position] == RESTART:
            number = restart
        else:
            number = codes[position] - FIRST_ENTRY + restart + 2
        waiting |= number << waiting_bits
        waiting_bits += code_width(entries, bits)
        entries = 0 if number == restart else entries + 1
        while waiting_bits >= 8:
            packed[size] = waiting & 255
            size += 1
            waiting >>= 8
            waiting_bits -= 8
    packed[size] = waiting
    return size + (waiting_bits > 0)
