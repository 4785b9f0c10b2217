"""How the user says what a table file means."""

from dataclasses import dataclass

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import check_choice, check_number

SPACES = " "  # any run of spaces and tabs
WIDE_SPACES = "  "  # a tab or several spaces, so that a cell may hold single ones
_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": SPACES, "point": "."}


@dataclass(frozen=True)
class TableOptions:
    """None means: work it out from the file."""

    separator: str | None = None  # a character, two spaces, or comma, semicolon, tab or space
    decimal: str | None = None  # "." or ",", or point or comma
    header: bool | None = None
    encoding: str | None = None
    sheet: str | int | None = None  # a name, or a position from 1
    skip_rows: int | None = None  # lines above the header, or above the data if there is none

    def __post_init__(self) -> None:
        for field in ("separator", "decimal"):
            object.__setattr__(self, field, _NAMED.get(getattr(self, field), getattr(self, field)))
        if self.separator not in (None, WIDE_SPACES) and (
            not isinstance(self.separator, str) or len(self.separator) != 1 or self.separator in '"\r\n'
        ):
            raise SettingsError(
                f"separator must be one character, or comma, semicolon, tab or space, not {self.separator!r}."
            )
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ",", "point", "comma"))
        if self.skip_rows is not None:
            check_number("skip_rows", self.skip_rows, 0, 2**31)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError) as error:
                raise SettingsError(f"{self.encoding!r} is not a known text encoding.") from error


AUTOMATIC = TableOptions()
