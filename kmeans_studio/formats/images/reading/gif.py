"""GIF, with each frame decoded by Pillow as a still of its own."""

import struct
from io import BytesIO
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import gif, separate
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.reading.playing import Disposal, Layer, play
from kmeans_studio.formats.images.reading.raster import Raster, Request, check_size
from kmeans_studio.formats.images.reading.samples import colour_table, from_indices

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_NO_CONTROL = bytes(7)
_INTERLACED = 0x40


class _Frame(NamedTuple):
    layer: Layer
    width: int
    height: int


def read_gif(file: BinaryIO, request: Request) -> Raster:
    public, metadata, had_end_marker = separate(file.read())
    width, height = struct.unpack_from("<HH", public, 6)
    global_table = gif.header(public)[gif.SCREEN_SIZE :]
    frames = []
    control = _NO_CONTROL
    plays = 1
    for block in gif.blocks(public):
        if block.startswith(gif.CONTROL):
            control = block
        elif block.startswith(gif.LOOPS):
            repeats = int.from_bytes(block[16:18], "little")
            plays = repeats + 1 if repeats else 0
        elif block.startswith(gif.IMAGE):
            frames.append(_frame(block, control, global_table))
            control = _NO_CONTROL
    frames = [frame for frame in frames if frame.width and frame.height]
    if not frames:
        raise ContentError("it holds no picture" if had_end_marker else CUT_SHORT)

    first = frames[0]
    width = max(width, first.layer.left + first.width)  # as in browsers
    height = max(height, first.layer.top + first.height)
    if len(frames) == 1 and (first.width, first.height) == (width, height):
        request.choose(1)
        raster = first.layer.decode()
    else:
        raster = play([frame.layer for frame in frames], width, height, request)
    raster.plays = plays
    raster.metadata = metadata
    raster.public = public
    if not had_end_marker:
        raster.notices.append(f"{request.name} has no end marker, so frames may be missing.")
    return raster


def _frame(image: bytes, control: bytes, global_table: bytes) -> _Frame:
    left, top, width, height, image_flags = struct.unpack_from("<x4HB", image)
    flags, hundredths, clear_index = struct.unpack_from("<3xBHB", control)
    has_clear = bool(flags & 1)
    disposal = _DISPOSALS.get(flags >> 2 & 7, Disposal.KEEP)

    def decode() -> Raster:
        check_size(width, height)
        codes_start = gif.DESCRIPTOR_SIZE + gif.table_size(image_flags)
        rgb = image[gif.DESCRIPTOR_SIZE : codes_start] or global_table
        alphas = b""
        if has_clear:
            rgb = rgb.ljust(3 * (clear_index + 1), b"\0")  # some encoders put it past the table's end
            alphas = b"\xff" * clear_index + b"\0"
        indices = _indices(image[codes_start:], width, height, image_flags & _INTERLACED)
        return from_indices(indices, colour_table(rgb, alphas))

    return _Frame(Layer(decode, left, top, has_clear, disposal, 10 * hundredths), width, height)


def _indices(codes: bytes, width: int, height: int, flags: int) -> np.ndarray:
    """From a GIF without any colour table, Pillow gives the indices as greys."""
    screen = b"GIF89a" + struct.pack("<HH3x", width, height)
    descriptor = gif.IMAGE + struct.pack("<4xHHB", width, height, flags)
    return np.asarray(GifImageFile(BytesIO(screen + descriptor + codes + gif.END)))
