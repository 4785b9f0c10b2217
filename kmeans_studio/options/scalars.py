"""Kinds of option that are numbers or switches."""

from collections.abc import Callable

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.rows import Kind
from kmeans_studio.phrases import parse_size


def _from_text(convert: Callable[[str], object]) -> Callable[[object], object]:
    """Text that is no number is passed on, for the settings to refuse under the option's name."""

    def parse(value: object) -> object:
        try:
            return convert(value) if isinstance(value, str) else value
        except ValueError:
            return value

    return parse


def _size(value: object) -> object:
    return parse_size(value) if isinstance(value, str) else value


def _switch(value: object) -> bool:
    if value not in (True, False):
        raise SettingsError(f"A switch is True or False, not {value!r}.")
    return bool(value)


def _stored_count(value: int | str) -> int | str:
    return value if isinstance(value, str) else int(value)


WHOLE = Kind(_from_text(int), stored=_stored_count)  # or a word, such as "auto"
REAL = Kind(_from_text(float), stored=float)
BYTES = Kind(_size, stored=int)
SWITCH = Kind(_switch)
