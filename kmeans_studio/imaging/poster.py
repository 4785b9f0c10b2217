"""Flat segments with smooth edges and no slivers, from a map of nearest entries.

Each pixel takes the entry that is commonest around it, with nearer neighbours counting for more (a weighted mode
filter). That rounds every edge, and closes whatever is thinner than the neighbourhood. The neighbourhood grows
with the picture, so a poster looks the same at any size.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE
from kmeans_studio.imaging.regions import absorb_small_regions, squared_gaps
from kmeans_studio.jobs import Job
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import full, highest, lane_numbers, load, maximum, scratch, store
from kmeans_studio.native.threads import chunks, spread_job

_BROAD_SHARE = 1 / 90  # the first vote's radius, as a share of the picture's side
_FINE_SHARE = 1 / 130  # the second's
_LEAST_RADIUS = 3  # the smallest that closes a line of one pixel
_MOST_RADIUS = 44  # the votes, which add up to its fourth power, must fit in 22 bits
_DETAIL = 5  # the share of all votes that a squared gap of 1 outweighs, so that eyes and lettering stand
_ENTRIES = 256


class _Tallies(NamedTuple):
    """For each column, each entry's votes from the rows around the present one."""

    slopes: np.ndarray  # (width, entries) how much `votes` changes from one row to the next
    votes: np.ndarray


def smooth_segments(
    indices: np.ndarray, colours: np.ndarray, least: int, protection: np.ndarray | None
) -> Job[np.ndarray]:
    """Segments of at least `least` pixels, from (height, width) indices. Protected ones keep their finer shapes."""
    side = np.sqrt(indices.size)
    broad = _radius(side * _BROAD_SHARE)
    fine = _radius(side * _FINE_SHARE)
    least = max(least, round(2 * fine**2))
    # No vote changes a picture's outline: clear, translucent and opaque pixels each stay so.
    kinds = np.searchsorted([VISIBLE, OPAQUE], colours, side="right")
    forbidden = (kinds[:, None] != kinds).astype(float)

    segments = yield from _vote(indices, broad, np.maximum(forbidden, _DETAIL * squared_gaps(colours)))
    if protection is not None:
        segments = np.where(protection > 127, indices, segments)
    for _ in range(2):
        segments = yield from _vote(segments, fine, forbidden)
    yield from absorb_small_regions(segments, colours, least)
    return segments


def _radius(wanted: float) -> int:
    return min(max(round(wanted), _LEAST_RADIUS), _MOST_RADIUS)


def _vote(indices: np.ndarray, radius: int, handicaps: np.ndarray) -> Job[np.ndarray]:
    """`handicaps[own, other]` is the share of all votes by which `other` must lead to replace a pixel's `own`."""
    height, width = indices.shape
    count = len(handicaps)
    all_votes = radius**4
    padded = np.full((count, -(-count // LANES) * LANES), all_votes + 1, np.int32)
    padded[:, :count] = np.minimum(handicaps, 1) * all_votes + (1 - np.eye(count))  # a tie changes nothing
    winners = np.empty_like(indices)

    def vote_in_rows(start: int, stop: int) -> None:
        tallies = _Tallies(*np.zeros((2, width, padded.shape[1]), np.int32))
        _vote_in_rows(indices, start, stop, radius, padded, tallies, winners)

    strips = chunks(height, width * padded.shape[1] / 4, most=max(1, height // (8 * radius)))
    yield from spread_job("Smoothing edges", vote_in_rows, strips)
    return winners


@kernel
def _vote_in_rows(
    indices: np.ndarray,
    start: int,
    stop: int,
    radius: int,
    handicaps: np.ndarray,
    tallies: _Tallies,
    winners: np.ndarray,
) -> None:
    """Fill in rows `start` to `stop` of `winners`. `handicaps` is (entries, padded entries), in votes.

    A neighbour's weight falls in a straight line to 0 at `radius`, both down and across. Such a tent is the
    running sum of the running sum of three spikes, so the work does not grow with the radius. Past the
    picture's edge, its last row or column repeats.
    """
    height, width = indices.shape
    first = start - radius + 1  # the first row that has a vote
    slopes = tallies.slopes
    votes = tallies.votes
    for y in range(first - radius + 1, stop):
        for offset, spike in ((radius - 1, 1), (-1, -2), (-radius - 1, 1)):
            if y + offset >= first:
                row = indices[min(max(y + offset, 0), height - 1)]
                for x in range(width):
                    slopes[x, row[x]] += spike
        for place in range(0, votes.size, LANES):
            store(votes, place, load(votes, place, LANES) + load(slopes, place, LANES))
        if y >= start:
            _vote_along_row(indices[y], radius, handicaps, votes, winners[y])


@inline
def _vote_along_row(
    own: np.ndarray, radius: int, handicaps: np.ndarray, columns: np.ndarray, winners: np.ndarray
) -> None:
    width, entries = columns.shape
    slopes = scratch(_ENTRIES, np.int32)
    votes = scratch(_ENTRIES, np.int32)
    slopes[:] = 0
    votes[:] = 0
    first = 1 - radius
    for x in range(first - radius + 1, width):
        entering = min(max(x + radius - 1, 0), width - 1)
        middle = max(x - 1, 0)
        leaving = max(x - radius - 1, 0)
        middle_spike = -2 if x - 1 >= first else 0
        leaving_spike = 1 if x - radius - 1 >= first else 0
        own_handicaps = own[max(x, 0)] * entries
        best = full(LANES, 0, np.int32)
        for entry in range(0, entries, LANES):
            slope = load(slopes, entry, LANES) + load(columns, entering * entries + entry, LANES)
            slope += load(columns, middle * entries + entry, LANES) * middle_spike
            slope += load(columns, leaving * entries + entry, LANES) * leaving_spike
            total = load(votes, entry, LANES) + slope
            store(slopes, entry, slope)
            store(votes, entry, total)
            # The entry rides in the low byte through one maximum.
            lead = total - load(handicaps, own_handicaps + entry, LANES)
            best = maximum(best, lead * _ENTRIES + (lane_numbers(LANES) + entry))
        if x >= 0:
            winners[x] = highest(best) & (_ENTRIES - 1)
