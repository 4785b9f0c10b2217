"""Numbers as the views of a table write and read them."""

from math import floor, isfinite, log10

import numpy as np


def format_for(values: np.ndarray) -> str:
    """One format for a column, so that its decimal points line up: four digits, or more if the values are close."""
    largest = float(np.abs(values).max(initial=0))
    if not largest:
        return ".0f"
    if not 1e-4 <= largest < 1e12:
        return ".3e"
    decimals = 3 - floor(log10(largest))
    span = float(np.ptp(values))
    if span > 1e-9 * largest:
        decimals = max(decimals, 1 - floor(log10(span)))
    return f",.{max(decimals, 0)}f"


def brief(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def in_full(value: float) -> str:
    return f"{value:.10g}"


def parse_number(text: str) -> float | None:
    """As typed into a cell, whose editor shows no thousands separators; so a comma is a decimal mark."""
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if isfinite(number) else None
