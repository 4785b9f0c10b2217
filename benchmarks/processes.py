"""Whole processes, from start to exit, against pngquant."""

import os
import shutil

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
