"""What columns' headings say about them: their words, their units, and whether they form a series."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+")
_BRACKETED = re.compile(r".+[(\[]\s*([^()\[\]]*[^()\[\]\d\s][^()\[\]]*?)\s*[)\]]\s*")
_UNIT_WORDS = {
    *("mm", "cm", "m", "km", "ft", "inches", "miles"),
    *("mg", "g", "kg", "lb", "lbs", "oz", "ml"),
    *("ms", "sec", "seconds", "minutes", "hours", "days", "weeks", "months", "years"),
    *("usd", "eur", "gbp", "pct", "percent", "kwh", "hz", "px"),
}
# Axes of one space, in which a wide axis is meant to count for more than a narrow one.
_SPACES = (
    {"x", "y", "z"},
    {"lat", "latitude", "lon", "long", "lng", "longitude"},
    {"easting", "northing"},
    {"r", "g", "b"},
    {"red", "green", "blue"},
)
_EMBEDDING_STEMS = {"pc", "pca", "umap", "tsne", "emb", "embedding", "pixel"}


def words_of(heading: str) -> list[str]:
    """In lower case: `customerID` and `Customer_id` both give customer, id."""
    return [word.lower() for word in _WORD.findall(heading)]


def unit_of(heading: str) -> str | None:
    """As in `height (cm)` or `body_mass_g`."""
    if bracketed := _BRACKETED.fullmatch(heading):
        return bracketed[1].lower()
    words = words_of(heading)
    return words[-1] if len(words) > 1 and words[-1] in _UNIT_WORDS else None


def stem_of(heading: str) -> str:
    """Without its numbers. Single letters, as in a, b, c, all have the empty stem."""
    stem = " ".join(word for word in words_of(heading) if not word.isdigit())
    return stem if len(stem) > 1 else ""


def is_series(headings: Sequence[str]) -> bool:
    """Whether they differ only by a number or a letter, and so say nothing of what each column measures."""
    return len({stem_of(heading) for heading in headings}) == 1


def are_coordinates(headings: Sequence[str]) -> bool:
    lowered = {heading.lower() for heading in headings}
    return any(lowered <= space for space in _SPACES)


def is_embedding(headings: Sequence[str]) -> bool:
    """Pixels, principal components and the like, or the parts of one column of vectors: `v[0]`, `v[1]`."""
    if not is_series(headings):
        return False
    return stem_of(headings[0]) in _EMBEDDING_STEMS or all(heading.endswith("]") for heading in headings)
