"""What a file is, from its first bytes, so that a refusal can say so."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from kmeans_studio.errors import FileError
from kmeans_studio.formats.images import kinds as image_kinds

IMAGE = "an image"
SPRITE = "an Aseprite sprite"
KRITA_PALETTE = "a Krita palette"
NUMPY_ARRAY = "a NumPy array"
OLD_OFFICE = "an old or password-protected Office file"
OPEN_DOCUMENT = "an OpenDocument file"
ZIP = "a ZIP archive"

_SIGNATURES = {
    SPRITE: rb"...\0\xe0\xa5",
    KRITA_PALETTE: rb"PK\x03\x04.{26}mimetype.{0,40}(krita/x-colorset|x-krita-palette)",
    OPEN_DOCUMENT: rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis",
    ZIP: rb"PK\x03\x04",
    NUMPY_ARRAY: rb"\x93NUMPY",
    OLD_OFFICE: rb"\xd0\xcf\x11\xe0",
    "a compressed archive": rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
    "a PDF document": rb"%PDF-",
    "a Parquet file": rb"PAR1\x15",
    "a JPEG XL image": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "an OpenEXR image": rb"v/1\x01",
    "a GIMP document": rb"gimp xcf ",
    "a PostScript document": rb"%!PS|\xc5\xd0\xd3\xc6",
    "a camera's raw file": rb"\0\0..ftypcrx |FUJIFILMCCD|IIR[OS]\x08\0|IIU\0",
    "a video": rb"\0\0..ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ",
    "a web page or XML document": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|svg)",
}


def identify(head: bytes) -> str | None:
    """A phrase such as "a PDF document", or None when the first bytes do not tell."""
    image_kind = image_kinds.identify(head)
    if image_kind and image_kind not in image_kinds.WEAKLY_MARKED:
        return IMAGE
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    return None


def looks_binary(text: str) -> bool:
    """True for more control characters than the stray few that text exports hold."""
    sample = text[:4096]
    return len(re.findall(r"[\0-\x08\x0e-\x19]", sample)) > max(2, len(sample) // 20)


class ContentError(Exception):
    """Why a file cannot be read, as a clause. `reading` adds the file's name."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a fault of the disk or of the content into one sentence that names the file."""
    try:
        yield
    except ContentError as error:
        raise FileError(f"Cannot read {name}: {error}.") from error
    except OSError as error:
        raise FileError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}.") from error
    except MemoryError as error:
        raise FileError(f"Cannot read {name}: it does not fit in memory.") from error


def quoted(value: str) -> str:
    """A piece of a file, short enough for a message."""
    value = value.strip()
    return repr(value if len(value) <= 40 else value[:39] + "…")
