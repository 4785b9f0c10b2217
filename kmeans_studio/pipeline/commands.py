"""Settings as the command that gives the same result, quoted for this platform's shell."""

import csv
import io
import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from kmeans_studio.palette import Palette, to_hex
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.table import PointSettings


def quantize_command(settings: Settings, inputs: Sequence[str | os.PathLike[str]], extra: Sequence[str] = ()) -> str:
    words = ["quantize", *map(_as_input, inputs)]
    words += [] if settings.k == Settings.k or settings.exact_palette else ["-k", str(settings.k)]
    for name, value in _changed(settings):
        if isinstance(value, Palette):
            words += option(name, value.origin or ",".join(map(to_hex, value.colours)))
        elif name == "recolour":
            words += [word for old, new in value for word in option(name, f"{to_hex(old)}={to_hex(new)}")]
        elif name != "k" and (name != "palette_mode" or settings.palette):
            words += option(name, ",".join(map(to_hex, value)) if isinstance(value, tuple) else value)
    return _joined([*words, *extra])


def cluster_command(settings: PointSettings, table: Any) -> str:
    words = ["cluster", _as_input(table.path), "-k", str(settings.k)]
    for name, value in _changed(settings) + _changed(table.options):
        if name == "columns":
            csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
            value = line.getvalue()
        elif isinstance(value, tuple):
            value = ";".join(",".join(map(repr, center)) for center in value)
        words += [] if name == "k" else option(name, value)
    return _joined(words)


def option(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{'' if value else 'no-'}{flag}"]
    return [f"--{flag}={value}"] if str(value).startswith("-") else [f"--{flag}", str(value)]


def quoted(words: Sequence[str]) -> str:
    return " ".join(map(_quote_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _changed(settings: Any) -> list[tuple[str, Any]]:
    return [(x.name, getattr(settings, x.name)) for x in fields(settings) if getattr(settings, x.name) != x.default]


def _as_input(path: str | os.PathLike[str]) -> str:
    return f".{os.sep}{path}" if os.fspath(path).startswith("-") else os.fspath(path)


def _joined(words: Sequence[str]) -> str:
    return quoted(["kmeans-studio", *words])


def _quote_for_windows(word: str) -> str:
    quoted = subprocess.list2cmdline([word])
    return f'"{quoted}"' if quoted == word and set(word) & set("#&|<>^(),;=$`'@{}") else quoted
