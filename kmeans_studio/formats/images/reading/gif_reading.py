"""GIF, with each frame's codes expanded by Pillow and played here."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from kmeans_studio.formats.images.reading.compositing import Disposal, Layer, composite
from kmeans_studio.formats.images.reading.pixels import colour_table, look_up, shared_image
from kmeans_studio.formats.images.reading.raster import Raster, Request

_CONTROL = b"\x21\xf9\x04"
_LOOPS = (b"\x21\xff\x0bNETSCAPE2.0\x03\x01", b"\x21\xff\x0bANIMEXTS1.0\x03\x01")
_PROFILE = b"\x21\xff\x0bICCRGBG1012"
_DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}
_INTERLACED = 0x40


class _Frame(NamedTuple):
    control: bytes
    image: bytes

    @property
    def place(self) -> tuple[int, ...]:
        """Left, top, width and height."""
        return struct.unpack_from("<4H", self.image, 1)


def read_gif(file: BinaryIO, request: Request) -> Raster:
    header = file.read(13)
    width, height, flags = struct.unpack_from("<HHB", header, 6)
    request.check_size(width or 1, height or 1)
    table = file.read(_table_size(flags))
    blocks = list(_blocks(file.read()))

    frames, control = [], b""
    for block in blocks:
        if block.startswith(_CONTROL):
            control = block
        elif block.startswith(b","):
            frames.append(_Frame(control, block))
            control = b""
    left, top, first_width, first_height = frames[0].place
    size = max(width, left + first_width), max(height, top + first_height)  # as in browsers
    frames = [frame for frame in frames if all(frame.place[2:])]
    if len(frames) == 1 and frames[0].place == (0, 0, *size):  # needs no canvas
        request.choose(1)
        raster = Raster(_layer(frames[0], table, request).pixels[None])
    else:
        layers = (_layer(frame, table, request) for frame in frames)
        raster = request.collect(composite(layers, size), len(frames), size)

    raster.plays = 1
    for block in blocks:
        if block.startswith(_LOOPS):
            repeats = int.from_bytes(block[16:18], "little")
            raster.plays = repeats + 1 if repeats else 0
        elif block.startswith(_PROFILE):
            pieces = range(len(_PROFILE), len(block) - 1, 256)
            raster.profile = b"".join(block[start + 1 : start + 1 + block[start]] for start in pieces)
    if blocks[-1] != b";":
        raster.notices.append(f"{request.name} has no end marker, so frames may be missing.")
    public = (b",", b";", _CONTROL, *_LOOPS)
    raster.stripped = lambda: b"".join((header, table, *(b for b in blocks if b.startswith(public))))
    return raster


def _table_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _blocks(data: bytes) -> Iterator[bytes]:
    """Extensions, images and the end marker, each whole."""
    start = 0
    while start < len(data):
        introducer = data[start : start + 1]
        if introducer == b";":
            yield introducer
            return
        if introducer == b"\0":  # some encoders leave a spare terminator
            start += 1
            continue
        if introducer not in b"!,":
            raise ValueError("unknown block")
        end = start + (2 if introducer == b"!" else 11 + _table_size(data[start + 9]))
        while length := data[end]:
            end += length + 1
        yield data[start : end + 1]
        start = end + 1


def _layer(frame: _Frame, global_table: bytes, request: Request) -> Layer:
    left, top, width, height = frame.place
    request.check_size(width, height)
    image_flags = frame.image[9]
    codes = 10 + _table_size(image_flags)
    indices = np.zeros((height, width), np.uint8)
    settings = frame.image[codes], bool(image_flags & _INTERLACED), -1
    shared_image(indices, "L").frombytes(frame.image[codes + 1 :], "gif", settings)
    table = colour_table(frame.image[10:codes] or global_table)
    flags, delay, clear = struct.unpack_from("<3xBHB", frame.control or bytes(7))
    if flags & 1:
        table[clear, 3] = 0
    disposal = _DISPOSALS.get(flags >> 2 & 7, "keep")
    return Layer(look_up(table, indices), left, top, bool(flags & 1), disposal, 10 * delay)
