"""Telling image formats apart by their first bytes."""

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
}
IMAGE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".avif", ".avifs"),
    *(".heic", ".heif", ".hif", ".gif", ".bmp", ".tif", ".tiff", ".tga"),
)
_SIGNATURES = {
    "png": (b"\x89PNG\r\n\x1a\n",),
    "jpeg": (b"\xff\xd8\xff",),
    "gif": (b"GIF87a", b"GIF89a"),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def identify(head: bytes) -> str | None:
    """The key in LABELS of the format that starts with these bytes."""
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return kind
    if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
        return "webp"
    if head[:2] == b"BM" and int.from_bytes(head[14:18], "little") in _BMP_HEADER_SIZES:
        return "bmp"
    if head[4:8] == b"ftyp":
        brands = {head[start : start + 4] for start in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
        return "avif" if brands & {b"avif", b"avis"} else "heic" if brands & _HEIF_BRANDS else None
    return "tga" if _could_be_tga(head) else None


def _could_be_tga(head: bytes) -> bool:
    """TGA has no signature, so every field of its header must make sense."""
    if len(head) < 18:
        return False
    has_map, layout, map_depth, width, height, depth, flags = struct.unpack_from("<xBB4xB4xHHBB", head)
    depths = {1: (8,), 2: (16, 24, 32), 3: (1, 8, 16)}.get(layout & ~8, ())  # 8 marks run-length coding
    map_is_sound = map_depth in (16, 24, 32) if has_map == 1 else has_map == 0 and layout & ~8 != 1
    return map_is_sound and depth in depths and width > 0 and height > 0 and flags < 0x40
