"""Errors whose message is one sentence, fit to show a user."""

from pathlib import Path


class StudioError(Exception):
    """Anything that went wrong for a reason the user can understand."""


class SettingsError(StudioError, ValueError):
    """An option, or data passed from Python, that cannot be used."""


class FileError(StudioError):
    """A file that cannot be read or written. The message names the file and the cause."""


class MissingSourceError(FileError):
    """A project's source that is no longer where the project says."""

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path


class GoalError(StudioError):
    """A size or quality goal that no palette meets."""


class FrameChoiceError(FileError):
    """A file whose frame or page the user must choose, from 1 to `count`."""

    def __init__(self, message: str, count: int = 0) -> None:
        super().__init__(message)
        self.count = count
