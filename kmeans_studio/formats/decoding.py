"""Bytes to text, for every reader of text files."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> tuple[str, str]:
    """The text without its byte-order mark, and the name of its encoding."""
    if not data:
        return "", "utf-8"
    # Latin-1 accepts any bytes, so the result never depends on which detectors are installed.
    result = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return result.unicode_markup or "", result.original_encoding or "utf-8"
