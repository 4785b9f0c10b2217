"""The product's limits, and the checks that settings share."""

from numbers import Integral, Real

from kmeans_studio.errors import SettingsError

MAX_COLOURS = 256
MAX_PALETTE_ENTRIES = 65_535
MAX_PIXELS = 500_000_000  # over all frames
MAX_FRAMES = 10_000
MAX_ROWS = 50_000_000  # held in memory; streaming has no limit
MAX_COLUMNS = 16_384


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_number(name: str, value: object, low: float, high: float | None = None, whole: bool = True) -> None:
    if isinstance(value, Real) and not isinstance(value, bool) and (isinstance(value, Integral) or not whole):
        too_high = high is not None and not value <= high
        if not (value < low or too_high or value != value):  # NaN is unequal to itself
            return
    kind = "whole number" if whole else "number"
    limits = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise SettingsError(f"{name} must be a {kind} {limits}, not {value!r}.")
