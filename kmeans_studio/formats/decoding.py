"""Bytes to text, for every reader of text files."""

from charset_normalizer import from_bytes

# UTF-16 and UTF-32 count only with a byte-order mark. Latin-1 accepts any bytes.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> tuple[str, str]:
    """The text without its byte-order mark, and the name of its encoding."""
    # Judging a single character turns off the guessing by language, which tables and palettes would mislead.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=99, preemptive_behaviour=False
    ).best()
    assert match is not None
    return str(match), match.encoding
