"""How a reader asks the user which of a table's readings is meant."""

from collections.abc import Iterator
from contextlib import contextmanager

from kmeans_studio.errors import FileError
from kmeans_studio.formats.file_kinds import reading

Choices = tuple[tuple[str, str | int | bool], ...]


class AmbiguousTableError(FileError):
    """A table with several readings. Set the `TableOptions` field `option` to a value from `choices`."""

    def __init__(self, message: str, option: str = "", choices: Choices = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices  # (label, value)


class DoubtError(Exception):
    """An ambiguity as a clause, its option and its choices. `reading_table` adds the file's name."""


@contextmanager
def reading_table(name: str) -> Iterator[None]:
    with reading(name):
        try:
            yield
        except DoubtError as doubt:
            cause, option, choices = doubt.args
            raise AmbiguousTableError(f"Cannot read {name}: {cause}.", option, choices) from None
