"""What the readers and writers of several formats share."""

from collections.abc import Sequence

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.palette import Colour, Palette
from kmeans_studio.settings.limits import MAX_PALETTE_ENTRIES

BLACK: Colour = (0, 0, 0, 255)
WHITE: Colour = (255, 255, 255, 255)
CUT_SHORT = "the palette is cut short"


def check_count(count: int) -> None:
    if count > MAX_PALETTE_ENTRIES:
        raise ContentError(f"it has more colours than the limit of {MAX_PALETTE_ENTRIES:,}")


def build(colours: Sequence[Colour], names: Sequence[str] = (), title: str = "") -> Palette:
    if not colours:
        raise ContentError("the palette has no colours")
    check_count(len(colours))
    return Palette(tuple(colours), tuple(names) if any(names) else (), title)


def from_triples(data: bytes, stride: int = 3) -> list[Colour]:
    return [(data[i], data[i + 1], data[i + 2], 255) for i in range(0, len(data) - 2, stride)]


def without_padding(colours: list[Colour], filler: Colour) -> list[Colour]:
    """Drop the run of `filler` that ends a fixed-size table. One stays if it may be a real entry."""
    end = len(colours)
    while end and colours[end - 1] == filler:
        end -= 1
    if len(colours) - end < 2:
        return colours
    return colours[: end if filler in colours[:end] else end + 1]


def one_line(name: str) -> str:
    return " ".join(name.replace("\0", " ").splitlines()).strip()
