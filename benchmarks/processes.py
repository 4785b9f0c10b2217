"""Whole processes, from start to exit, against pngquant."""

import os
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.common import LARGE_PHOTO, STUDIO, run_process, scratch_folder, table
from benchmarks.look import pngquant_version
from benchmarks.quantize import machine, small_photos

_RUNS = 2
_COPIES = 6  # of each small photo, to make a batch
_PNGQUANT = ["pngquant", "--force", "--ext=-out.png"]


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    bytes: int


def _best(folder, command, **options):
    seconds, peak, _ = min(run_process(command, **options) for _ in range(_RUNS))
    return Run(seconds, peak, sum(path.stat().st_size for path in folder.glob("*-out.png")))


def _pngquant(folder, files):
    if len(files) == 1:
        return _best(folder, [*_PNGQUANT, *files])
    # It is quickest as one single-threaded process for each core.
    cores = len(os.sched_getaffinity(0))
    command = ["xargs", f"-P{cores}", f"-n{max(1, len(files) // cores // 4)}", *_PNGQUANT]
    return _best(folder, command, input="\n".join(map(str, files)), env=os.environ | {"OMP_NUM_THREADS": "1"})


def _rows(name, images, efforts):
    with scratch_folder() as folder:
        files = [folder / f"{number}.png" for number in range(len(images))]
        for image, path in zip(images, files, strict=True):
            image.save(path)
        theirs = _pngquant(folder, files)
        for effort in efforts:
            ours = _best(folder, [*STUDIO, "quantize", *files, "--effort", effort, "--suffix=-out", "--overwrite"])
            yield [
                name,
                effort,
                f"{ours.seconds:.2f}",
                f"{theirs.seconds:.2f}",
                f"**{theirs.seconds / ours.seconds:.2f}×**",
                f"{ours.bytes / theirs.bytes:.2f}",
                f"{ours.peak_megabytes:.0f} / {theirs.peak_megabytes:.0f}",
            ]


def against_pngquant():
    small = [Image.fromarray(pixels[..., :3]) for pixels in small_photos()]
    rows = [
        *_rows("One of 0.4 megapixels", small[:1], ["balanced"]),
        *_rows(f"{_COPIES * len(small)} of 0.4 megapixels", _COPIES * small, ["balanced", "fast"]),
        *_rows("One of 18 megapixels", [Image.open(LARGE_PHOTO)], ["balanced", "fast"]),
    ]
    peer = f"pngquant {pngquant_version()}, s"
    header = ["PNG to PNG, K = 256", "Effort", "Ours, s", peer, "Speed", "Bytes", "Peak MB, ours / theirs"]
    return f"{table(header, rows)}\n\n{machine()}"


def scaling():
    tile = np.array(Image.open(LARGE_PHOTO))
    rows = []
    with scratch_folder() as folder:
        for width, height in ((1632, 1224), (5160, 3876), (16_320, 12_240)):
            corner = tile[:height, :width]
            missing = [(0, height - corner.shape[0]), (0, width - corner.shape[1]), (0, 0)]
            path = folder / f"{width}.jpg"
            Image.fromarray(np.pad(corner, missing, "symmetric")).save(path, quality=90)
            seconds, peak, _ = run_process([*STUDIO, "quantize", path])
            megapixels = width * height / 1e6
            rows.append([f"{megapixels:.0f}", f"{seconds:.1f}", f"**{peak:.0f}**", f"{300 + 12 * megapixels:.0f}"])
    header = ["Megapixels, JPEG to PNG", "Seconds", "Peak MB", "300 MB + 12 bytes a pixel"]
    return f"{table(header, rows)}\n\n{machine()}"
