"""What a row says about an option, and what a table of rows does with it.

An option has the name of the field that it sets in a frozen class of settings, which holds its default and
checks its limits. The row adds how people write it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from kmeans_studio.errors import SettingsError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

S = TypeVar("S", bound="DataclassInstance")
Options = Mapping[str, object]  # values by name, as people or files give them


def _unchanged(value: object) -> object:
    return value


class Kind(NamedTuple):
    """One type of value, in each of the places where it is written."""

    parse: Callable[[object], object] = _unchanged  # from a command's text, a Python value, or what was stored
    text: Callable[[Any], str] = str  # for a command
    stored: Callable[[Any], object] = _unchanged  # for JSON
    from_text: Callable[[str], object] = _unchanged  # before `parse`, where a command's text means something else


@dataclass(frozen=True)
class Option:
    name: str
    label: str  # in the window
    help: str
    kind: Kind = field(default_factory=Kind)
    metavar: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)  # each value, with its label
    synonyms: Mapping[str, str] = field(default_factory=dict)  # other spellings, each with the choice that it means
    group: str = ""  # its heading in --help
    switch: bool = False  # a flag with no value, which has a --no- form
    joiner: str = ""  # if the flag may be repeated: what its values are joined with
    portable: bool = True  # it means the same for another source, so a preset can hold it

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name.replace('_', '-')}"

    def meant_by(self, value: object) -> object:
        return self.synonyms.get(value, value) if isinstance(value, str) else value

    def words(self, value: object) -> list[str]:
        """How a command gives this value."""
        if isinstance(value, bool):
            return [self.flag if value else f"--no-{self.flag[2:]}"]
        text = self.kind.text(value)
        # A value that starts with a dash would be taken for a flag.
        return [f"{self.flag}={text}"] if text.startswith(("-", "$", "%")) else [self.flag, text]


class OptionTable(Generic[S]):
    def __init__(self, defaults: S, rows: Sequence[Option]) -> None:
        self.defaults = defaults
        self._rows = {row.name: row for row in rows}

    def __iter__(self) -> Iterator[Option]:
        return iter(self._rows.values())

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def __getitem__(self, name: str) -> Option:
        if name not in self._rows:
            raise SettingsError(f"There is no option called {name!r}.")
        return self._rows[name]

    def among(self, options: Options) -> dict[str, object]:
        """Those of the options that are this table's."""
        return {name: value for name, value in options.items() if name in self._rows}

    def parse(self, options: Options) -> dict[str, Any]:
        """The values of the settings that the options name. None stands for an option that was not given."""
        rows = {name: self[name] for name in options}
        meant = {name: rows[name].meant_by(value) for name, value in options.items() if value is not None}
        return {name: rows[name].kind.parse(value) for name, value in meant.items()}

    def make(self, options: Options, base: S | None = None) -> S:
        return replace(base or self.defaults, **self.parse(options))

    def words(self, settings: S) -> list[str]:
        """The flags that give these settings."""
        words = []
        for row in self:
            value = getattr(settings, row.name)
            if value != getattr(self.defaults, row.name):
                words += row.words(value)
        return words

    def stored(self, settings: S) -> dict[str, object]:
        """The settings as JSON. Defaults are included, so that a later change of default leaves them alone."""
        values = {row: getattr(settings, row) for row in self._rows}
        return {name: None if value is None else self[name].kind.stored(value) for name, value in values.items()}
