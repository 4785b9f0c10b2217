"""The author and the copyright, as image files hold them."""

from kmeans_studio.formats.images.metadata.exif import write_exif
from kmeans_studio.formats.images.metadata.facts import Metadata
from kmeans_studio.picture import Credits

_LONGEST = 4000  # characters; two such texts always fit a JPEG's EXIF segment
_NAMESPACES = {"rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "dc": "http://purl.org/dc/elements/1.1/"}


def exif_block(credits: Credits) -> bytes:
    """EXIF that says only this, as Pillow's `exif=` takes it. No bytes if there is nothing to say.

    A WebP or PNG chunk holds it without its first six bytes, the `EXIF_PREFIX` that JPEG needs.
    """
    return write_exif(Metadata(credits=credits))


def png_texts(credits: Credits) -> list[tuple[bytes, bytes]]:
    """The kind and body of a PNG text chunk for each credit."""
    texts = {b"Author": credits.author, b"Copyright": credits.copyright}
    return [_png_text(keyword, text) for keyword, text in texts.items() if text]


def _png_text(keyword: bytes, text: str) -> tuple[bytes, bytes]:
    if text.isascii():
        return b"tEXt", keyword + b"\0" + text.encode()
    return b"iTXt", keyword + bytes(5) + text.encode()  # not compressed, and in no stated language


def read_xmp(packet: bytes | memoryview | None) -> Credits:
    if not packet:
        return Credits()
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(bytes(packet).strip(b"\0 \r\n"))
    except (ElementTree.ParseError, LookupError, ValueError):  # the last two are for an unknown encoding
        return Credits()
    authors = [entry.text for entry in root.iterfind(".//dc:creator//rdf:li", _NAMESPACES) if entry.text]
    rights = root.findtext(".//dc:rights//rdf:li", "", _NAMESPACES)  # the first is in the default language
    return Credits("; ".join(authors), rights)


def first_given(*sources: Credits) -> Credits:
    """Each credit from the first source that has it, as one line."""
    authors = [_one_line(source.author) for source in sources]
    copyrights = [_one_line(source.copyright) for source in sources]
    return Credits(next(filter(None, authors), ""), next(filter(None, copyrights), ""))


def _one_line(text: str) -> str:
    """Cameras fill an unset field with spaces or zero bytes."""
    printable = "".join(letter if letter >= " " else " " for letter in text[:_LONGEST])
    return " ".join(printable.split())
