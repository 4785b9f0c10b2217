"""GIF, with each colour table kept as it is. Pillow's own writer renumbers colours, and holds the GIL."""

import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.images.metadata import gif as blocks
from kmeans_studio.formats.images.writing import lzw
from kmeans_studio.formats.images.writing.changes import Change, Rules, Step, plan
from kmeans_studio.formats.images.writing.indexed import Disposal, Indexed, least_depth, whole_ticks
from kmeans_studio.formats.images.writing.lzw import KEEP
from kmeans_studio.formats.images.writing.lzw_exact import code_exactly
from kmeans_studio.settings.limits import MAX_COLOURS
from kmeans_studio.srgb import is_clear

_RULES = Rules(restores=True, paints_clear=False, starts_whole=False)
_LOOP_EXTENSION = blocks.LOOPS[0]
_SCREEN_FLAGS = 10  # the place of that byte in the file
_IMAGE_FLAGS = 9  # and in an image block
_HAS_TABLE = 0x80
_EIGHT_BIT_COLOUR = 0x70
_MOST_FLEXIBLE_PIXELS = 2**19  # flexible parsing takes three times as long
_TICK = 10  # milliseconds


class _ImageData(NamedTuple):
    data: bytes
    transparent: int | None  # the index that paints nothing
    painted: np.ndarray  # the indices that paint
    fits: bool  # the dictionary has room for every code

    @property
    def size(self) -> int:
        return len(self.data)


def encode_gif(image: Indexed) -> bytes:
    steps = [Step(x.frame, x.box, _packed(image, x.frame, x.codes), x.disposal) for x in image.patches]
    # Patches do not fit if the table has grown since they were made, as when it lists colours twice.
    if not steps or not all(step.coding.fits for step in steps):
        steps = plan(image, _RULES, partial(_ways, image))

    in_first_scene = [step.coding for step in steps if image.palette_of(step.frame) is image.palette]
    depth, table = _table(image.palette, max(coding.transparent or 0 for coding in in_first_scene))
    background = _clear_index(image.palette) or 0
    flags = _HAS_TABLE | _EIGHT_BIT_COLOUR | depth - 1
    parts = [b"GIF89a", struct.pack("<HHBBx", image.width, image.height, flags, background), table]
    if image.animated and image.plays != 1:
        repeats = min(max(image.plays - 1, 0), 0xFFFF)
        parts.append(_LOOP_EXTENSION + struct.pack("<Hx", repeats))
    for step, delay in zip(steps, _delays(image, steps), strict=True):
        parts.append(_frame(image, step, delay))
    return b"".join((*parts, blocks.credits_block(image.credits), blocks.END))


def _frame(image: Indexed, step: Step[_ImageData], delay: int) -> bytes:
    transparent = step.coding.transparent
    control = b""
    if image.animated or transparent is not None:
        disposal = step.disposal if image.animated else Disposal.KEEP
        flags = disposal << 2 | (transparent is not None)
        control = blocks.CONTROL + struct.pack("<BHBx", flags, delay, transparent or 0)
    flags = 0
    table = b""
    palette = image.palette_of(step.frame)
    if palette is not image.palette:
        # Every frame of a later scene carries its own table, so that ends at the last entry that it needs.
        last_painted = int(step.coding.painted.max(initial=0))
        depth, table = _table(palette[: last_painted + 1], transparent or 0)
        flags = _HAS_TABLE | depth - 1
    box = step.box
    descriptor = blocks.IMAGE + struct.pack("<4HB", box.left, box.top, box.width, box.height, flags)
    return b"".join((control, descriptor, table, step.coding.data))


def _table(palette: np.ndarray, transparent: int) -> tuple[int, bytes]:
    """The depth and bytes of a table, padded with black to a power of two that takes in `transparent`."""
    depth = least_depth(max(len(palette), transparent + 1), range(1, 9))
    return depth, palette[:, :3].tobytes().ljust(3 << depth, b"\0")


def _ways(image: Indexed, change: Change) -> list[Callable[[], _ImageData]]:
    """Paint every pixel; paint only those that change; or take whichever makes the longer string."""
    palette = image.palette_of(change.frame)
    symbols = np.where(is_clear(palette), KEEP, np.arange(len(palette))).astype(np.int16)
    painted = symbols[change.indices]

    has_spare = _clear_index(palette) is not None
    can_linger = image.effort == "best" or (image.effort == "balanced" and painted.size <= _MOST_FLEXIBLE_PIXELS)

    def code(first: np.ndarray, second: np.ndarray, flexible: bool = False) -> _ImageData:
        # Where a later scene has clear pixels, some players need every frame to name a transparent index.
        needs_spare = not has_spare and (first is not painted or not image.opaque)
        limit = lzw.code_limit(len(palette) + needs_spare)
        return _packed(image, change.frame, code_exactly(first, second, limit, flexible))

    ways: list[Callable[[], _ImageData]] = [partial(code, painted, painted)]
    if not (change.unchanged & (painted != KEEP)).any():
        return [*ways, partial(code, painted, painted, flexible=True)] if can_linger else ways
    kept = np.where(change.unchanged, np.int16(KEEP), painted)
    either = painted
    if len(palette) == MAX_COLOURS and not has_spare:
        spare = _spare_index(_painted_indices(kept))
        if spare is None:
            return ways
        either = np.where(painted == spare, np.int16(KEEP), painted)
    return [*ways, partial(code, kept, kept), partial(code, kept, either, flexible=can_linger)]


def _packed(image: Indexed, frame: int, codes: np.ndarray) -> _ImageData:
    painted = _painted_indices(codes)
    transparent = _clear_index(image.palette_of(frame))
    if transparent is None and (not image.opaque or (codes == KEEP).any()):
        transparent = _spare_index(painted)
    numbers = np.arange(KEEP + 1)
    numbers[KEEP] = transparent or 0
    bits = lzw.symbol_bits(max(int(painted.max(initial=0)), transparent or 0) + 1)
    return _ImageData(lzw.pack(codes, numbers, bits), transparent, painted, codes.max() < lzw.code_limit(1 << bits))


def _painted_indices(codes: np.ndarray) -> np.ndarray:
    """The dictionary holds no symbol that has not been a code by itself."""
    return np.flatnonzero(np.bincount(codes[codes < KEEP]))


def _spare_index(painted: np.ndarray) -> int | None:
    unused = np.ones(MAX_COLOURS, bool)
    unused[painted] = False
    return int(unused.argmax()) if unused.any() else None


def _clear_index(palette: np.ndarray) -> int | None:
    clear = is_clear(palette)
    return int(clear.argmax()) if clear.any() else None


def _delays(image: Indexed, steps: list[Step[_ImageData]]) -> list[int]:
    """Hundredths of a second. Browsers play a delay under 2 as 10, so rounding must not lead there."""
    durations = image.durations_from([step.frame for step in steps])
    pairs = zip(whole_ticks(durations, _TICK), durations, strict=True)
    return [min(max(ticks, 2 if duration > _TICK else 0), 0xFFFF) for ticks, duration in pairs]


def with_other_colours(data: bytes, recolour: Callable[[np.ndarray], np.ndarray]) -> bytes:
    """A GIF file with the same codes, each of whose (entries, 3) tables has been through `recolour`."""

    def recoloured(block: bytes, table_start: int, flags: int) -> bytes:
        table_end = table_start + blocks.table_size(flags)
        if table_end == table_start:
            return block
        table = np.frombuffer(block[table_start:table_end], np.uint8).reshape(-1, 3)
        return block[:table_start] + recolour(table).tobytes() + block[table_end:]

    parts = [recoloured(blocks.header(data), blocks.SCREEN_SIZE, flags=data[_SCREEN_FLAGS])]
    for block in blocks.blocks(data):
        is_image = block.startswith(blocks.IMAGE)
        parts.append(recoloured(block, blocks.DESCRIPTOR_SIZE, flags=block[_IMAGE_FLAGS]) if is_image else block)
    return b"".join(parts)
