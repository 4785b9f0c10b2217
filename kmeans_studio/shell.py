"""Commands as text that runs when it is pasted into this platform's shell."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence

_PLAIN_ON_WINDOWS = r"\w.:/\\+=-"


def quoted(words: Sequence[str]) -> str:
    return " ".join(map(quote_for_windows, words)) if os.name == "nt" else shlex.join(words)


def as_argument(path: str | os.PathLike[str]) -> str:
    """A path that no program takes for a flag, and no shell for a variable."""
    text = os.fspath(path)
    return os.path.join(os.curdir, text) if text.startswith(("-", "$", "%")) else text  # noqa: PTH118 - Path drops the dot


def quote_for_windows(word: str) -> str:
    """One form for both cmd.exe and PowerShell, as there is no telling which will get it."""
    if re.fullmatch(f"[{_PLAIN_ON_WINDOWS}]+", word):
        return word
    if re.search(r"\$|%.*%", word) and '"' not in word:
        # Each shell expands its variables inside quotes too, but not when a quote parts the sign from the name.
        return re.sub(rf"(?:\\*[^{_PLAIN_ON_WINDOWS}])+", r'"\g<0>"', word)
    # The added space makes it quote the whole word, and the backslashes before the closing quote are then doubled.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:]
