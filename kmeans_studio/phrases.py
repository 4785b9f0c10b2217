"""Sizes and counts, as people write and read them."""

import re

from kmeans_studio.errors import SettingsError

_SIZE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def parse_size(text: str) -> int:
    """Read a size such as `100kB`, `1.5 MB` or `64KiB`. A kB is 1,000 bytes."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([kmg]i?|)(?:b|bytes?)?\s*", text.lower())
    if not match:
        raise SettingsError(f"{text!r} is not a size: write it as 100kB, 1.5MB or a number of bytes.")
    return round(float(match[1]) * _SIZE_UNITS[match[2]])


def format_size(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    value, unit = (size / 1e3, "kB") if size < 999_500 else (size / 1e6, "MB")
    return f"{value:.{1 if value < 99.95 else 0}f} {unit}"


def describe_change(before: int | None, after: int) -> str:
    """Such as `736 kB → 121 kB (−84%)`. Growth is spelt out."""
    if not before:
        return format_size(after)
    change = percent_change(before, after)
    spelt_out = f"{change}, larger" if after > before else "same size" if change == "0%" else change
    return f"{format_size(before)} → {format_size(after)} ({spelt_out})"


def percent_change(before: int, after: int) -> str:
    percent = round(100 * (after - before) / before)
    if after > before:
        return f"+{percent}%"
    return f"−{min(-percent, 99)}%" if percent else "0%"


def count_of(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
