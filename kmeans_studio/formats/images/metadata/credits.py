"""The author and the copyright, as image files hold them."""

from PIL import ExifTags, Image

from kmeans_studio.picture import Credits


def exif_block(credits: Credits, orientation: int = 1) -> bytes:
    """EXIF that says only this, as Pillow's `exif=` takes it. Empty if there is nothing to say.

    A WebP or PNG chunk holds it without its first six bytes, the `Exif\\0\\0` that JPEG needs.
    """
    exif = Image.Exif()
    if orientation != 1:
        exif[ExifTags.Base.Orientation] = orientation
    # As bytes, because Pillow would write a question mark for each letter outside ASCII.
    if credits.author:
        exif[ExifTags.Base.Artist] = credits.author.encode()
    if credits.copyright:
        exif[ExifTags.Base.Copyright] = credits.copyright.encode()
    return exif.tobytes() if exif else b""


def png_texts(credits: Credits) -> list[tuple[bytes, bytes]]:
    """The kind and body of a PNG text chunk for each credit."""
    texts = {b"Author": credits.author, b"Copyright": credits.copyright}
    return [_png_text(keyword, text) for keyword, text in texts.items() if text]


def _png_text(keyword: bytes, text: str) -> tuple[bytes, bytes]:
    try:
        return b"tEXt", keyword + b"\0" + text.encode("latin-1")
    except UnicodeEncodeError:
        return b"iTXt", keyword + bytes(5) + text.encode()  # not compressed, and in no stated language
