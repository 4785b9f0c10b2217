"""Coding pixels as LZW without loss.

A pixel that is on screen already may be painted again or kept, so it has two symbols. Each code is the longest
string in the dictionary that fits either. Flexible parsing (Matias, Rajpoot and Sahinalp 2001) cuts a string short
where that lets the next be much longer. A full dictionary stays in use for as long as it does better than it did
while it was filling.
"""

import numpy as np

from kmeans_studio.formats.images.writing import lzw
from kmeans_studio.formats.images.writing.lzw import FIRST_ENTRY, NONE, RESTART, Dictionary
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import int64
from kmeans_studio.native.simd import scratch

_MOST_MATCHES = 32  # strings followed at once
_MOST_CUT = 8  # pixels
_LEAST_GAIN = 1.1  # in the reach of two codes; cutting a string short usually wastes an entry
_TRIAL_CODES = 128  # how often a full dictionary is judged
_FULL_WIDTH_COST = 1.1  # a full dictionary's codes are wider than those of one that is filling
_FEWEST_CODES_TO_RESTART = 800  # with less than this to go, a new dictionary has no time to learn


def code_exactly(symbols: np.ndarray, alternatives: np.ndarray, limit: int, flexible: bool) -> np.ndarray:
    """Codes under `limit` for pixels that may each take their symbol or their alternative (both int16)."""
    codes = np.empty(symbols.size + symbols.size // 1024 + 1, np.uint16)
    count = _code(symbols.ravel(), alternatives.ravel(), limit, flexible, lzw.new_dictionary(), codes)
    return codes[:count].copy()


@inline
def _longest_match(
    symbols: np.ndarray, alternatives: np.ndarray, start: int, dictionary: Dictionary, previous: int, entry: int
) -> int:
    """The longest code that fits from `start`. That may be `entry`, which is about to extend `previous`."""
    matches = scratch(_MOST_MATCHES, np.int64)
    longer = scratch(_MOST_MATCHES, np.int64)
    matches[0] = symbols[start]
    matches[1] = alternatives[start]
    count = 1 if symbols[start] == alternatives[start] else 2
    best = matches[0]
    for position in range(start + 1, len(symbols)):
        symbol = symbols[position]
        alternative = alternatives[position]
        found = 0
        repeats_itself = False
        for code in matches[:count]:
            child = dictionary.first_child[code]
            while child != NONE and found < _MOST_MATCHES:
                if dictionary.last_symbol[child] == symbol or dictionary.last_symbol[child] == alternative:
                    longer[found] = child
                    found += 1
                    if symbol == alternative:
                        break
                child = dictionary.next_sibling[child]
            if code == previous:
                first = dictionary.first_symbol[code]
                repeats_itself = first in (symbol, alternative)
        if found == 0:
            return entry if repeats_itself else best
        for match in range(found):
            matches[match] = longer[match]
        count = found
        best = matches[0]
    return best


@inline
def _best_prefix(symbols: np.ndarray, alternatives: np.ndarray, start: int, dictionary: Dictionary, code: int) -> int:
    """The code, or the start of it if the next code then reaches much further."""
    best = code
    reach_to_beat = 0.0
    for cut in range(_MOST_CUT + 1):
        end = start + dictionary.length[code]
        if end == len(symbols):
            break
        reach = end - start + dictionary.length[_longest_match(symbols, alternatives, end, dictionary, NONE, NONE)]
        if cut == 0:
            reach_to_beat = reach * _LEAST_GAIN + 1
        elif reach > reach_to_beat:
            best = code
            reach_to_beat = reach
        code = int64(dictionary.parent[code])
        if code == NONE:
            break
    return best


@kernel
def _code(
    symbols: np.ndarray, alternatives: np.ndarray, limit: int, flexible: bool, dictionary: Dictionary, codes: np.ndarray
) -> int:
    """Fill `codes`, and return how many there are."""
    written = 0
    position = 0
    while position < len(symbols):
        lzw.empty(dictionary)
        entry = FIRST_ENTRY
        previous = NONE
        start = position
        judged_at = position
        filling_length = 0.0
        while position < len(symbols):
            code = _longest_match(symbols, alternatives, position, dictionary, previous, entry)
            if previous != NONE:
                lzw.add_entry(dictionary, entry, previous, dictionary.first_symbol[previous if code == entry else code])
            if flexible:
                code = _best_prefix(symbols, alternatives, position, dictionary, code)
            if position > start:
                entry += 1
            codes[written] = code
            written += 1
            position += int64(dictionary.length[code])
            previous = code if entry < limit else NONE

            if entry == limit:
                filling_length = (position - start) / (limit - FIRST_ENTRY)
                judged_at = position
            elif entry > limit and (entry - limit) % _TRIAL_CODES == 0:
                recent_length = (position - judged_at) / _TRIAL_CODES
                judged_at = position
                codes_left = (len(symbols) - position) / recent_length
                if recent_length < _FULL_WIDTH_COST * filling_length and codes_left > _FEWEST_CODES_TO_RESTART:
                    codes[written] = RESTART
                    written += 1
                    break
    return written
