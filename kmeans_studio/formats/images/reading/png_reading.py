"""PNG and APNG, decoded by Pillow's codec straight into an array.

The chunks are read here because Pillow's plugin skips the checksums of image data, misplaces colour keys
at depths other than 8, has no use for the low bytes of 16-bit samples, and refuses files with long texts.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import deflate
import numpy as np
from PIL import Image

from kmeans_studio.formats.images.reading import exif
from kmeans_studio.formats.images.reading.compositing import Disposal, Layer, composite
from kmeans_studio.formats.images.reading.pixels import colour_table, look_up, shared_image, strips, words
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.formats.images.writing.indexed import INCHES_PER_METRE
from kmeans_studio.formats.images.writing.png import INDEXED, SIGNATURE

GREY, RGB, GREY_ALPHA, RGBA = 0, 2, 4, 6
# Pillow's mode and unpacker for each colour type and depth. Grey of up to 8 bits is read as indices.
_UNPACKERS = {
    **{(kind, depth): ("P", f"P;{depth}") for kind in (GREY, INDEXED) for depth in (1, 2, 4)},
    (GREY, 8): ("P", "P"),
    (INDEXED, 8): ("P", "P"),
    (GREY, 16): ("RGBA", "LA"),  # leaves the low byte in place of alpha
    (GREY_ALPHA, 8): ("RGBA", "LA"),
    (GREY_ALPHA, 16): ("RGBA", "LA;16B"),
    (RGB, 8): ("RGB", "RGB"),
    (RGB, 16): ("RGB", "RGB;16B"),
    (RGBA, 8): ("RGBA", "RGBA"),
    (RGBA, 16): ("RGBA", "RGBA;16B"),
}
_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT"}
_PUBLIC_CHUNKS = _PIXEL_CHUNKS | {b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"iCCP", b"sBIT", b"bKGD", b"hIST"}
_TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt", b"tIME"}  # damage to these cannot change the picture
_DISPOSALS: tuple[Disposal, ...] = ("keep", "clear", "restore")
_SRGB_GAMMA = 45_455
_SRGB_CHROMATICITIES = (31_270, 32_900, 64_000, 33_000, 30_000, 60_000, 15_000, 6_000)
_LONGEST_PROFILE = 1 << 25
_FEED_BYTES = 1 << 20  # each call to the codec must win the GIL back, so small chunks go in together
_UNWRITTEN = np.frombuffer(bytes.fromhex("9e3779b97f4a7c15f39cc060"), np.uint8)


class Chunk(NamedTuple):
    kind: bytes
    body: memoryview
    whole: memoryview


def read_png(file: BinaryIO, request: Request) -> Raster:
    size = struct.unpack(">16xII", file.read(24))
    request.check_size(*size)
    file.seek(0)
    data = file.read()
    chunks = list(_chunks(data))
    first = {kind: body for kind, body, _ in reversed(chunks)}
    if chunks[0].kind != b"IHDR":
        raise ValueError("no header")
    depth, colour_type, compression, filtering, interlace = first[b"IHDR"][8:]
    if compression or filtering or interlace > 1:
        raise ValueError("unknown method")
    palette = first[b"PLTE"] if colour_type == INDEXED else None
    codec = _Codec(colour_type, depth, interlace, palette, first.get(b"tRNS"))

    if b"acTL" in first and b"fcTL" in first:
        count, plays = struct.unpack(">II", first[b"acTL"])
        frames = _frames(chunks)
        if count != len(frames):
            raise ValueError("missing frames")
        raster = request.collect(composite(_layers(frames, codec, size), size), count, size)
        raster.plays = plays
    else:
        request.choose(1)
        stream = [body for kind, body, _ in chunks if kind == b"IDAT"]
        raster = Raster(codec.pixels(stream, size)[None])
        if palette is not None:
            raster.indices = codec._unpack(stream, size, *_UNPACKERS[colour_type, depth])
            raster.table = codec._table()[: max(len(palette) // 3, int(raster.indices.max()) + 1)]
        if depth == 16:
            raster.low_bytes = lambda: codec.low_bytes(stream, size)
    raster.grey = colour_type in (GREY, GREY_ALPHA)
    _describe(raster, first, request.name)
    if depth < 16:
        raster.stripped = lambda: _stripped(data, chunks)
    return raster


def _chunks(data: bytes) -> Iterator[Chunk]:
    view, position, kind = memoryview(data), len(SIGNATURE), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, position)
        (checksum,) = struct.unpack_from(">I", data, position + 8 + length)
        whole = view[position : position + length + 12]
        position += len(whole)
        if deflate.crc32(whole[4:-4]) == checksum:
            yield Chunk(kind, whole[8:-4], whole)
        elif kind not in _TEXT_CHUNKS:
            raise ValueError("wrong checksum")


def _stripped(data: bytes, chunks: list[Chunk]) -> bytes:
    kept: list[bytes | memoryview] = [SIGNATURE, *(chunk.whole for chunk in chunks if chunk.kind in _PUBLIC_CHUNKS)]
    return data if sum(map(len, kept)) == len(data) else b"".join(kept)


def _describe(raster: Raster, first: dict[bytes, memoryview], name: str) -> None:
    raster.orientation = exif.orientation_in(exif.read_tags(first.get(b"eXIf")))
    if len(density := first.get(b"pHYs", b"")) == 9 and density[8] == 1:
        across, down = struct.unpack(">IIx", density)
        raster.dpi = across / INCHES_PER_METRE, down / INCHES_PER_METRE
    if len(code_points := first.get(b"cICP", b"")) == 4:
        raster.code_points = code_points[0], code_points[1]
    if b"iCCP" in first:
        packed = bytes(first[b"iCCP"]).partition(b"\0")[2][1:]
        try:
            raster.profile = zlib.decompressobj().decompress(packed, _LONGEST_PROFILE)
        except zlib.error:
            raster.profile = packed  # reported, like any other profile that cannot be used
    if not first.keys() & {b"cICP", b"iCCP", b"sRGB"} and (
        _differs(first.get(b"gAMA"), (_SRGB_GAMMA,)) or _differs(first.get(b"cHRM"), _SRGB_CHROMATICITIES)
    ):
        raster.notices.append(f"{name} has a gamma or primaries but no colour profile, so it is read as sRGB.")


def _differs(body: memoryview | None, expected: tuple[int, ...]) -> bool:
    if body is None or len(body) != 4 * len(expected):
        return False
    return not np.allclose(np.frombuffer(body, ">u4"), expected, rtol=0, atol=1000)


def _frames(chunks: list[Chunk]) -> list[tuple[memoryview, list[memoryview]]]:
    """Each frame's control chunk and data. Data before the first control is a fallback, not a frame."""
    frames: list[tuple[memoryview, list[memoryview]]] = []
    for kind, body, _ in chunks:
        if kind == b"fcTL":
            frames.append((body, []))
        elif kind in (b"IDAT", b"fdAT") and frames:
            frames[-1][1].append(body[4:] if kind == b"fdAT" else body)
    return frames


def _layers(
    frames: list[tuple[memoryview, list[memoryview]]], codec: "_Codec", size: tuple[int, int]
) -> Iterator[Layer]:
    for control, stream in frames:
        width, height, left, top, ticks, rate, disposal, blend = struct.unpack(">4x4IHHBB", control)
        if left + width > size[0] or top + height > size[1]:
            raise ValueError("frame outside the canvas")
        pixels = codec.pixels(stream, (width, height))
        yield Layer(pixels, left, top, bool(blend), _DISPOSALS[disposal], 1000 * ticks / (rate or 100))


@dataclass(frozen=True)
class _Codec:
    colour_type: int
    depth: int
    interlace: int
    palette: memoryview | None
    transparency: memoryview | None

    def pixels(self, stream: list[memoryview], size: tuple[int, int]) -> np.ndarray:
        samples = self._unpack(stream, size, *_UNPACKERS[self.colour_type, self.depth])
        if samples.ndim == 2:
            return look_up(self._table(), samples)
        key = bytes(self.transparency or b"")
        if self.colour_type == GREY:
            keyed = int.from_bytes(key[:1] * 3 + key[1:], "little") if len(key) == 2 else -1
            for rows in strips(*samples.shape[:2]):
                samples[rows, :, 3] = (words(samples[rows]) != keyed) * np.uint8(255)
        elif self.colour_type == RGB and len(key) == 6:
            high, low = (int.from_bytes(key[start::2] + b"\xff", "little") for start in (0, 1))
            keyed_pixels = words(samples) == (high if self.depth == 16 else low)
            if self.depth == 16:
                keyed_pixels &= words(self.low_bytes(stream, size)) == low
            np.copyto(samples[..., 3], 0, where=keyed_pixels)
        return samples

    def low_bytes(self, stream: list[memoryview], size: tuple[int, int]) -> np.ndarray:
        """Read as little-endian, each sample gives up its other byte."""
        mode, unpacker = _UNPACKERS[self.colour_type, self.depth]
        if self.colour_type in (RGB, RGBA):
            return self._unpack(stream, size, mode, unpacker.replace("16B", "16L"))
        unpacker, channel = ("LA", 3) if self.colour_type == GREY else ("RGBA", 1)
        low = self._unpack(stream, size, mode, unpacker)[..., channel, None]
        return np.broadcast_to(low, (size[1], size[0], 4))

    def _table(self) -> np.ndarray:
        transparency = bytes(self.transparency or b"")[:256]
        if self.palette is not None:
            table = colour_table(self.palette)
            table[: len(transparency), 3] = list(transparency)
            return table
        top = (1 << self.depth) - 1
        table = colour_table(bytes(level * 255 // top for level in range(top + 1) for _ in "rgb"))
        if len(transparency) == 2:
            table[transparency[1] & top, 3] = 0
        return table

    def _unpack(self, stream: list[memoryview], size: tuple[int, int], mode: str, unpacker: str) -> np.ndarray:
        samples = np.zeros((size[1], size[0]) if mode == "P" else (size[1], size[0], 4), np.uint8)
        # The codec reports success when the stream ends early, so the row that it writes last is marked.
        last_row = size[1] - 1 - (size[1] % 2 if self.interlace else 0)
        mark = samples[last_row].reshape(-1)[: len(_UNWRITTEN)]
        mark[:] = _UNWRITTEN[: len(mark)]
        decoder = Image._getdecoder(mode, "zip", (unpacker, self.interlace))
        decoder.setimage(shared_image(samples, mode).im, (0, 0, *size))
        try:
            for data in _batches(stream):
                consumed, error = decoder.decode(data)
                if consumed < 0:
                    if error < 0 or np.array_equal(mark, _UNWRITTEN):
                        break
                    return samples
        finally:
            decoder.cleanup()
        raise ValueError("broken image data")


def _batches(stream: list[memoryview]) -> Iterator[bytearray]:
    batch = bytearray()
    for body in stream:
        for start in range(0, len(body), _FEED_BYTES):
            batch += body[start : start + _FEED_BYTES]
            if len(batch) >= _FEED_BYTES:
                yield batch
                batch = bytearray()
    yield batch
