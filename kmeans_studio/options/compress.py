"""The options of `compress`. It also takes those of `quantize` that crop, resize and trim."""

from kmeans_studio.options.image import FILES, FRAMING, IMAGE_OPTIONS, LOOK
from kmeans_studio.options.rows import Option, OptionTable
from kmeans_studio.options.scalars import BYTES, REAL
from kmeans_studio.settings.compress import CompressSettings

FRAMING_OPTIONS = [row for row in IMAGE_OPTIONS if row.group == FRAMING]

_ROWS = [
    Option(
        "quality",
        "Quality",
        "the smallest file that reaches this score; without it, 70, or more where text or flat colours need it",
        REAL,
        "0..100",
    ),
    Option("max_size", "Largest file", "the best picture whose file fits, such as 100kB", BYTES, "SIZE"),
    Option(
        "format",
        "Format",
        "same keeps each file's type, and smallest takes the best of all; the suffix of -o also sets it",
        choices={
            "same": "Same type",
            "smallest": "Smallest",
            "png": "PNG",
            "gif": "GIF",
            "jpeg": "JPEG",
            "webp": "WebP",
            "avif": "AVIF",
        },
        synonyms={"jpg": "jpeg"},
        group=FILES,
    ),
    Option("effort", "Effort", "more time buys a smaller file", choices=IMAGE_OPTIONS["effort"].choices, group=LOOK),
]

COMPRESS_OPTIONS = OptionTable(CompressSettings(), _ROWS)
