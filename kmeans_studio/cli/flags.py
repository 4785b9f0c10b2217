"""From rows of options to a command's flags, and from its arguments back to options."""

import argparse
from collections.abc import Callable, Iterable

from kmeans_studio.options.rows import Option

AddArgument = Callable[..., argparse.Action]


def new_parser(name: str, description: str, epilog: str) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(name, description=description, epilog=epilog, formatter_class=formatter)


class Flags:
    """A parser's flags, under headings that are made as they are needed."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parser = parser
        self._adders: dict[str, AddArgument] = {"": parser.add_argument}

    def under(self, heading: str) -> AddArgument:
        if heading not in self._adders:
            self._adders[heading] = self._parser.add_argument_group(heading).add_argument
        return self._adders[heading]

    def add_rows(self, rows: Iterable[Option], defaults: object) -> None:
        for row in rows:
            add = self.under(row.group)
            help = _help(row, getattr(defaults, row.name))
            if row.switch:
                add(row.flag, action=argparse.BooleanOptionalAction, help=help)
            else:
                action = "append" if row.joiner else "store"
                choices = list(row.choices) or None
                add(row.flag, action=action, type=row.meant_by, choices=choices, metavar=row.metavar, help=help)


def given_options(arguments: argparse.Namespace, rows: Iterable[Option]) -> dict[str, object]:
    """The options of these rows that the command gave."""
    given = {}
    for row in rows:
        value = getattr(arguments, row.name)
        if isinstance(value, list):
            value = row.joiner.join(value)
        if value is not None:
            given[row.name] = row.kind.from_text(value) if isinstance(value, str) else value
    return given


def _help(row: Option, default: object) -> str:
    is_worth_showing = isinstance(default, str | int | float) and not isinstance(default, bool)
    text = f"{row.help} (default: {default})" if is_worth_showing else row.help
    return text.replace("%", "%%")
