"""Messages, the progress bar and the standard streams."""

import sys
import time
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, TextIO, TypeVar

from kmeans_studio.errors import FileError, FrameChoiceError, MissingSourceError
from kmeans_studio.jobs import Job

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")
_QUIET_SECONDS = 0.4  # a job that ends sooner shows no bar
_IN_ASCII = str.maketrans({"→": "->", "−": "-", "×": "x", "…": "...", "·": "-"})
_ADVICE: dict[type[Exception] | None, str] = {
    FrameChoiceError: " The option is --frame N.",
    MissingSourceError: " Name where it is now, after the project.",
}

_bars: list["tqdm"] = []


def printable(text: str) -> str:
    """File and column names can hold control codes, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in text)


def _for_stream(text: str, stream: TextIO) -> str:
    """Windows writes redirected output in a code page that has no arrows, and perhaps not a file's name."""
    if not stream.encoding.lower().startswith("utf"):
        text = text.translate(_IN_ASCII)
    return text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)


def tell(message: str) -> None:
    """A line on standard error. If that cannot be written, there is nowhere to say so."""
    if sys.stderr is None:
        return
    with suppress(OSError), _bars[0].external_write_mode(sys.stderr) if _bars else nullcontext():
        print(_for_stream(printable(message), sys.stderr), file=sys.stderr)


def tell_fault(message: str, kind: type[Exception] | None) -> None:
    tell(message + _ADVICE.get(kind, ""))


def read_input() -> bytes:
    if sys.stdin is None:
        raise FileError("Cannot read standard input: it is closed.")
    return sys.stdin.buffer.read()


def write_output(content: str | bytes) -> None:
    """A file's bytes, or lines of text, on standard output."""
    if sys.stdout is None:
        raise FileError("Cannot write to standard output: it is closed.")
    try:
        if isinstance(content, bytes):
            sys.stdout.buffer.write(content)
        else:
            print(_for_stream(content, sys.stdout))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write to standard output: {(error.strerror or str(error)).lower()}.") from error


def drive(job: Job[T], on_detail: Callable[[object], None] | None = None) -> T:
    """Run a job, with a progress bar if it is slow and a person is watching."""
    is_watched = sys.stderr is not None and sys.stderr.isatty()
    bar_due = time.monotonic() + _QUIET_SECONDS
    try:
        with closing(job):
            while True:
                progress = next(job)
                if on_detail and progress.detail is not None:
                    on_detail(progress.detail)
                if is_watched and not _bars and time.monotonic() > bar_due:
                    _bars.append(_new_bar())
                for bar in _bars:
                    bar.set_description_str(progress.stage, refresh=False)
                    bar.update((progress.fraction or 0) - bar.n)
    except StopIteration as stop:
        return stop.value
    finally:
        while _bars:
            _bars.pop().close()


def _new_bar() -> "tqdm":
    from tqdm import tqdm  # most runs end without one

    return tqdm(total=1, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}")
