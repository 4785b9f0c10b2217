"""What the commands share: their start, and their exit status."""

import argparse
import glob
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from kmeans_studio.cli.console import tell, tell_fault
from kmeans_studio.errors import SettingsError, StudioError
from kmeans_studio.jobs import finish
from kmeans_studio.native import warmup

_MODULES = {"quantize": "images", "compress": "images", "cluster": "cluster"}


def run_command(arguments: argparse.Namespace) -> int:
    try:
        return import_module(f"{__package__}.{_MODULES[arguments.command]}").run(arguments)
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
        return 1
    except OSError as error:
        tell(f"Cannot use {error.filename or 'a file'}: {(error.strerror or str(error)).lower()}.")
        return 1
    finally:
        _drop_unwritten_output()


def _drop_unwritten_output() -> None:
    """Python would try to write it again as it exits, and print the fault in its own words."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def expanded(names: Sequence[str]) -> list[str]:
    """The files that each `*` and `?` stands for, since cmd.exe leaves that to the program."""
    found = []
    for name in names:
        is_pattern = ("*" in name or "?" in name) and not os.path.lexists(name)
        matches = glob.glob(name.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207 - it may be absolute
        found += sorted(matches) or [name]
    return found


def compile_first(parts: Sequence[str]) -> None:
    if warmup.start_compiling(parts):
        tell(f"{warmup.COMPILING}…")
        finish(warmup.compiled(parts))
