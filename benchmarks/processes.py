"""Whole processes, from start to exit, against pngquant."""

import os
import shutil

import numpy as np
from PIL import Image

from benchmarks.common import LARGE_PHOTO, STUDIO, kodak, run_process, scratch_folder, table

_RUNS = 3


def _best(command, **options):
    return min(run_process(command, **options)[:2] for _ in range(_RUNS))


def _size(folder):
    return sum(path.stat().st_size for path in folder.glob("*-out.png"))


def against_pngquant():
    rows = []
    with scratch_folder() as root:
        many, large, small = (root / name for name in ("many", "large", "small"))
        for folder in (many, large, small):
            folder.mkdir()
        for number, path in enumerate(kodak() * 4):
            shutil.copyfile(path, many / f"{number}.png")
        Image.open(LARGE_PHOTO).save(large / "photo.png")
        shutil.copyfile(kodak()[2], small / "photo.png")
        for name, folder, efforts in (
            ("96 Kodak photos", many, ("balanced", "fast")),
            ("One of 18 megapixels", large, ("balanced", "fast")),
            ("One Kodak photo", small, ("balanced",)),
        ):
            files, peer = sorted(folder.iterdir()), ["pngquant", "--force", "--ext=-out.png"]
            if len(files) > 1:  # it is quickest as one single-threaded process for each core
                cores = len(os.sched_getaffinity(0))
                spread = ["xargs", f"-P{cores}", f"-n{len(files) // cores // 4}", *peer]
                theirs = _best(spread, input="\n".join(map(str, files)), env=os.environ | {"OMP_NUM_THREADS": "1"})
            else:
                theirs = _best([*peer, *files])
            their_size = _size(folder)
            for effort in efforts:
                ours = _best([*STUDIO, "quantize", *files, "--effort", effort, "--suffix=-out", "--overwrite"])
                speed, size = f"**{theirs[0] / ours[0]:.2f}×**", f"{_size(folder) / their_size:.2f}"
                rows.append(
                    [
                        name,
                        effort,
                        f"{ours[0]:.2f}",
                        f"{theirs[0]:.2f}",
                        speed,
                        size,
                        f"{ours[1]:.0f} / {theirs[1]:.0f}",
                    ]
                )
    return table(
        ["PNG to PNG, K = 256", "Effort", "Ours, s", "pngquant, s", "Speed", "Bytes", "Peak MB, ours / theirs"], rows
    )


def scaling():
    rows, tile = [], np.array(Image.open(LARGE_PHOTO))
    with scratch_folder() as folder:
        for width, height in ((1632, 1224), (5160, 3876), (16_320, 12_240)):
            pixels = np.pad(
                tile[:height, :width],
                [(0, max(0, a - b)) for a, b in zip((height, width, 3), tile.shape, strict=True)],
                "symmetric",
            )
            Image.fromarray(pixels).save(path := folder / f"{width}.jpg", quality=90)
            seconds, peak, _ = run_process([*STUDIO, "quantize", path])
            megapixels = width * height / 1e6
            rows.append([f"{megapixels:.0f}", f"{seconds:.1f}", f"**{peak:.0f}**", f"{300 + 12 * megapixels:.0f}"])
    return table(["Megapixels, JPEG to PNG", "Seconds", "Peak MB", "300 MB + 12 bytes a pixel"], rows)
