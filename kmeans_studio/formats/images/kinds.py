"""Telling image formats apart by their first bytes."""

import re
import struct

HEAD_SIZE = 64
LABELS = {
    "png": "PNG",
    "jpeg": "JPEG",
    "webp": "WebP",
    "avif": "AVIF",
    "heic": "HEIC",
    "gif": "GIF",
    "bmp": "BMP",
    "tiff": "TIFF",
    "tga": "TGA",
    "ico": "ICO",
    "pnm": "PNM",
    "jpeg2000": "JPEG 2000",
    "psd": "PSD",
}
IMAGE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".avif", ".avifs"),
    *(".heic", ".heif", ".hif", ".gif", ".bmp", ".tif", ".tiff", ".tga", ".ico"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".j2k", ".jpf", ".jpx", ".psd"),
)
# A table or an array of numbers could start like one of these by chance.
WEAKLY_MARKED = ("tga", "ico", "pnm")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

_SIGNATURES = {
    "png": re.escape(PNG_SIGNATURE),
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",  # then the size of one of its headers
    "psd": rb"8BPS\0",
    "jpeg2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "ico": rb"\0\0\x01\0[^\0]\0",
    # With the size on one line, or else a column of whole numbers under the heading P1 would pass.
    "pnm": rb"P[1-6]\s+(#|\d+ +\d+\s)|P[56]\s+\d+\s+\d+\s+(255|65535)\s",
}
_AVIF_BRANDS = {b"avif", b"avis"}
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_TGA_MAPPED = 1
_TGA_RUN_LENGTH = 8
_TGA_DEPTHS = {_TGA_MAPPED: (8,), 2: (16, 24, 32), 3: (1, 8, 16)}  # of mapped, colour and grey pixels


def identify(head: bytes) -> str | None:
    """The key in LABELS of the format that starts with these bytes."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    brands = _brands(head)
    if brands & _AVIF_BRANDS:
        return "avif"
    if brands & _HEIF_BRANDS:
        return "heic"
    return "tga" if _could_be_tga(head) else None


def _brands(head: bytes) -> set[bytes]:
    """The standards that a file of the MP4 family claims to meet."""
    if head[4:8] != b"ftyp":
        return set()
    end = min(int.from_bytes(head[:4]), len(head))
    return {head[start : start + 4] for start in range(8, end, 4)}


def _could_be_tga(head: bytes) -> bool:
    """TGA has no signature, so every field of its header must make sense."""
    if len(head) < 18:
        return False
    has_map, layout, map_depth, width, height, depth, flags = struct.unpack_from("<xBB4xB4xHHBB", head)
    layout &= ~_TGA_RUN_LENGTH
    sound_map = has_map == 1 and map_depth in (16, 24, 32)
    needs_no_map = has_map == 0 and layout != _TGA_MAPPED
    sound_pixels = depth in _TGA_DEPTHS.get(layout, ()) and width > 0 and height > 0
    return (sound_map or needs_no_map) and sound_pixels and flags < 0x40
