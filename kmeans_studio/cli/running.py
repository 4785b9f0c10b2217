"""What the commands share: exit status, messages and the progress bar."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from kmeans_studio.errors import FileError, FrameChoiceError, SettingsError, StudioError
from kmeans_studio.jobs import Job
from kmeans_studio.native import warmup

T = TypeVar("T")
_QUIET_SECONDS = 0.4  # a job that ends sooner shows no bar


def run_command(arguments: argparse.Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return import_module(f"kmeans_studio.cli.{arguments.command}").run(arguments)
    except StudioError as error:
        tell_fault(str(error), type(error))
        return 2 if isinstance(error, SettingsError) else 1
    except MemoryError:
        tell("There is not enough memory.")
        return 1
    except KeyboardInterrupt:
        tell("Stopped.")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would flush and fail again
        return 1


def printable(text: str) -> str:
    """File and column names can hold control codes, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in text)


def tell(message: str) -> None:
    print(("\r\033[K" if sys.stderr.isatty() else "") + printable(message), file=sys.stderr)


def tell_fault(message: str, kind: type[Exception] | None) -> None:
    tell(f"{message} The option is --frame N." if kind is FrameChoiceError else message)


def refuse_existing(paths: Sequence[str | Path | None], overwrite: bool) -> None:
    for path in paths:
        if path is not None and not overwrite and os.path.isfile(path):  # noqa: PTH113 - this one never raises
            raise FileError(f"Cannot write {path}: it already exists, and --overwrite was not given.")


def compile_first(parts: Sequence[str]) -> None:
    if warmup.start_compiling(parts):
        tell(f"{warmup.COMPILING}…")
        drive(warmup.compiled(parts), bar=False)


def drive(job: Job[T], on_detail: Callable[[Any], None] | None = None, bar: bool = True) -> T:
    """Run a job, with a progress bar if it is slow and a person is watching."""
    meter, start, bar = None, time.monotonic(), bar and sys.stderr.isatty()
    try:
        with closing(job):
            while True:
                progress = next(job)
                if on_detail and progress.detail is not None:
                    on_detail(progress.detail)
                if bar and meter is None and time.monotonic() - start > _QUIET_SECONDS:
                    from tqdm import tqdm

                    meter = tqdm(total=1, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}")
                if meter is not None:
                    meter.set_description_str(progress.stage, refresh=False)
                    meter.update((progress.fraction or 0) - meter.n)
    except StopIteration as stop:
        return stop.value
    finally:
        if meter is not None:
            meter.close()
