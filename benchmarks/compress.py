"""`compress` against MozJPEG, libvips' AVIF and pngquant: bytes at equal score, time and memory.

The peers are pngquant, and the `sharp` package from npm, which NODE_PATH must lead to.
"""

import json
import subprocess
from functools import cache, partial

import numpy as np
from PIL import Image

import kmeans_studio as ks
from benchmarks.common import CORPUS, STUDIO, geometric_mean, kodak, run_process, scratch_folder, table
from benchmarks.scores import bytes_at, eye, file_of, pixels_of, ssimulacra

GOALS = (60, 70, 80)
PALETTE_GOALS = (50, 60, 70)  # 256 colours seldom bring a photo to 80
MOZJPEG_SETTINGS = (25, 40, 55, 65, 75, 82, 88, 92, 95, 98)
PNGQUANT_KS = (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)

# Takes a list of [source, target, method, options], and works on all of them at once, as a server would.
_SHARP = """
const sharp = require("sharp");
const jobs = JSON.parse(process.argv[1]);
Promise.all(jobs.map(([source, target, method, options]) => sharp(source)[method](options).toFile(target)));
"""


def photos():
    return sorted(path for path in (CORPUS / "photos").iterdir() if path.suffix != ".md")


def held_out_photos():
    """The encoders' settings were chosen on the other half."""
    return photos()[1::2]


def _sharp_command(jobs):
    return ["node", "-e", _SHARP, json.dumps(jobs, default=str)]


def _sharp_version():
    return subprocess.check_output(["node", "-p", 'require("sharp").versions.sharp'], text=True).strip()


def _pngquant_version():
    return subprocess.check_output(["pngquant", "--version"], text=True).split()[0]


@cache
def _plain(path):
    """The pixels in a PNG without a profile, so that every program sees the same."""
    return file_of(Image.fromarray(pixels_of(path.read_bytes())), compress_level=1)


def _mozjpeg_files(source):
    with scratch_folder() as folder:
        (folder / "source.png").write_bytes(source)
        targets = {setting: folder / f"{setting}.jpg" for setting in MOZJPEG_SETTINGS}
        options = {setting: {"mozjpeg": True, "quality": setting} for setting in MOZJPEG_SETTINGS}
        jobs = [(folder / "source.png", targets[setting], "jpeg", options[setting]) for setting in MOZJPEG_SETTINGS]
        subprocess.run(_sharp_command(jobs), check=True)
        return [target.read_bytes() for target in targets.values()]


def _pngquant_files(source):
    return [subprocess.check_output(["pngquant", "--strip", str(k), "-"], input=source) for k in PNGQUANT_KS]


def _close_up(source, data):
    return eye().close_up(pixels_of(source)[..., :3], pixels_of(data)[..., :3])


@cache
def _files(peer, path):
    return peer(_plain(path))


@cache
def _curve(peer, measure, path):
    return [(len(data), measure(_plain(path), data)) for data in _files(peer, path)]


@cache
def _ours(path, format, goal):
    return ks.compress(pixels_of(_plain(path)), quality=goal, format=format).encode()


def _row(label, paths, format, peer, measure=ssimulacra, goals=GOALS):
    """Our bytes over the peer's at each goal, and the least by which any file's score is above its goal."""
    by_goal = []
    margins = []
    for goal in goals:
        ratios = []
        for path in paths:
            data = _ours(path, format, goal)
            ratios.append(len(data) / bytes_at(_curve(peer, measure, path), measure(_plain(path), data)))
            margins.append(ssimulacra(_plain(path), data) - goal)
        by_goal.append(geometric_mean(ratios))
    figures = [f"{ratio:.2f}" for ratio in (*by_goal, geometric_mean(by_goal))]
    return label, f"`{format}`", *figures, f"{min(margins):+.1f} to {np.median(margins):+.1f}"


def _bytes_table(peer, rows, goals=GOALS):
    columns = [f"Quality {goal}" for goal in goals]
    return table((f"Bytes over {peer}", "Format", *columns, "Mean", "Score less goal, least to median"), rows)


def against_mozjpeg():
    formats = ("smallest", "jpeg", "webp")
    rows = [_row("Photos", held_out_photos(), format, _mozjpeg_files) for format in formats]
    rows += [_row("Kodak", kodak()[::3], format, _mozjpeg_files) for format in formats[:2]]
    return _bytes_table(f"MozJPEG's (sharp {_sharp_version()})", rows)


def photos_against_pngquant():
    row = partial(_row, format="png", peer=_pngquant_files, goals=PALETTE_GOALS)
    rows = [
        row(f"{name}, at equal {measured}", paths, measure=measure)
        for name, paths in (("Photos", held_out_photos()), ("Kodak", kodak()[::3]))
        for measured, measure in (("score", ssimulacra), ("close-up", _close_up))
    ]
    return _bytes_table(f"pngquant {_pngquant_version()}", rows, PALETTE_GOALS)


def graphics_against_pngquant():
    graphics = sorted((CORPUS / "graphics").iterdir())
    return _bytes_table(f"pngquant {_pngquant_version()}", [_row("Graphics", graphics, "smallest", _pngquant_files)])


def _camera_files(folder, count):
    """JPEGs of 2 megapixels: the large photos, and their mirror images if more are needed."""
    large = [path for path in photos() if path.suffix == ".jpg"]
    folder.mkdir()
    for number in range(count):
        image = Image.open(large[number % len(large)]).resize((1732, 1155), Image.Resampling.LANCZOS)
        if number // len(large) % 2:
            image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        image.save(folder / f"{number}.jpg", quality=92)
    return sorted(folder.iterdir())


def _timed_row(format, count, method, options):
    with scratch_folder() as folder:
        sources = _camera_files(folder / "photos", count)
        command = [*STUDIO, "compress", "--format", format]
        run_process([*command, sources[0], "-o", folder / "warm-up"])
        our_seconds, our_memory, _ = run_process([*command, folder / "photos", "-o", folder / "ours"])
        jobs = [(source, folder / f"{source.stem}.{method}", method, options) for source in sources]
        their_seconds, their_memory, _ = run_process(_sharp_command(jobs))
    ours = f"{our_seconds:.1f} s, {our_memory:.0f} MB"
    theirs = f"{their_seconds:.1f} s, {their_memory:.0f} MB"
    peer = "MozJPEG" if method == "jpeg" else "AVIF"
    return f"`{format}` against {peer}", count, ours, theirs, f"{our_seconds / their_seconds:.2f}"


def speed():
    rows = [_timed_row("same", 20, "jpeg", {"mozjpeg": True}), _timed_row("smallest", 5, "avif", {})]
    return table(
        ("Format", "Files", "Our search", f"One encode by sharp {_sharp_version()}", "Time over sharp's"), rows
    )


def memory(megapixels=24):
    width = round((1.5e6 * megapixels) ** 0.5)
    photo = Image.open(CORPUS / "photos" / "termas_10mp.jpg").resize((width, width * 2 // 3))
    pixels = photo.width * photo.height
    rows = []
    with scratch_folder() as folder:
        photo.save(folder / "photo.jpg", quality=92)
        for format, allowed in (("jpeg", 16), ("png", 16), ("webp", 16), ("smallest", 45)):
            command = [*STUDIO, "compress", folder / "photo.jpg", "--format", format, "-o", folder / format]
            seconds, peak, _ = run_process(command)
            rows.append((f"`{format}`", f"{seconds:.1f} s", f"{peak:.0f} MB", f"{300 + allowed * pixels / 1e6:.0f} MB"))
    return table((f"A {megapixels}-megapixel JPEG to", "Time", "Peak memory", "Allowance"), rows)
