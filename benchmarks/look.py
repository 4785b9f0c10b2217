"""How pictures and palettes look at a given K, against pngquant."""

import subprocess
from functools import cache

import numpy as np
from PIL import Image

import kmeans_studio as ks
from benchmarks.common import CORPUS, geometric_mean, table
from benchmarks.scores import byte_ratio, eye, file_of, pixels_of, ssimulacra

KS = (16, 64, 256)
PHOTO_SIDE = 900  # larger photos are reduced to this, to score in good time
_PATCH = 96


def photos():
    return sorted(path for path in (CORPUS / "photos").iterdir() if path.suffix != ".md")


def tuning_photos():
    return photos()[::2]


def held_out_photos():
    return photos()[1::2]


@cache
def source_file(path, side=PHOTO_SIDE):
    """Plain sRGB in a PNG, so that both programs see the same pixels."""
    image = Image.open(path).convert("RGBA")
    if side:
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return file_of(Image.fromarray(np.array(image)), compress_level=0)


def pngquant_version():
    return subprocess.check_output(["pngquant", "--version"], text=True).split()[0]


def pngquant(source, k):
    return subprocess.run(["pngquant", str(k), "-"], input=source, capture_output=True, check=True).stdout


def _ours(source, k):
    return ks.quantize(pixels_of(source), k).encode()


def _rgb(data):
    return pixels_of(data)[..., :3]


def _measured(measure, sources, files):
    """(photos, K) values of one of the eye's measures."""
    pairs = zip(sources, files, strict=True)
    return np.array([[measure(_rgb(source), _rgb(data)) for data in results] for source, results in pairs])


def _quantized(sources, quantize):
    return [[quantize(source, k) for k in KS] for source in sources]


def _close_up_gain(sources, ours, theirs):
    return (_measured(eye().close_up, sources, ours) - _measured(eye().close_up, sources, theirs)).mean()


def _bytes_at_equal_score(sources, ours, theirs):
    def curve(source, files):
        return [(len(data), ssimulacra(source, data)) for data in files]

    photos = zip(sources, ours, theirs, strict=True)
    return geometric_mean([byte_ratio(curve(source, own), curve(source, peer)) for source, own, peer in photos])


def _missed_hues(sources, style):
    images = map(_rgb, sources)
    return np.mean([eye().missed_hues(image, ks.quantize(image, 6, style=style).palette[:, :3]) for image in images])


def _protected_error(image):
    """For a patch in the middle."""
    top, left = (np.array(image.shape[:2]) - _PATCH) // 2
    patch = np.s_[top : top + _PATCH, left : left + _PATCH]
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[patch] = 255

    def error(**options):
        result = ks.quantize(image, 16, dither="none", **options)
        return np.mean((result.palette[result.indices[patch], :3] - image[patch].astype(float)) ** 2)

    return error(protect=mask) / error()


def _figures(paths):
    thumbnails = [source_file(path, _PATCH) for path in paths]
    small_gain = _close_up_gain(thumbnails, _quantized(thumbnails, _ours), _quantized(thumbnails, pngquant))
    sources = [source_file(path) for path in paths]
    ours = _quantized(sources, _ours)
    theirs = _quantized(sources, pngquant)
    banding = _measured(eye().banding, sources, ours) / _measured(eye().banding, sources, theirs)
    streaks = [_measured(eye().streaks, sources, files).mean() for files in (ours, theirs)]
    protected = [_protected_error(_rgb(source)) for source in sources]
    return {
        "Close-up, ours minus pngquant's": f"{_close_up_gain(sources, ours, theirs):+.1f}",
        "The same for thumbnails of 96 pixels": f"{small_gain:+.1f}",
        "Banding, ours over pngquant's": f"{banding.mean():.2f}",
        "Streaks, ours (pngquant's)": "{:.3f} ({:.3f})".format(*streaks),
        "Bytes at equal SSIMULACRA 2, ours over pngquant's": f"{_bytes_at_equal_score(sources, ours, theirs):.2f}",
        "Missed hues at K = 6": f"{_missed_hues(sources, 'faithful'):.3f}",
        "The same in the vivid style": f"{_missed_hues(sources, 'vivid'):.3f}",
        "Error in a protected patch, over unprotected (worst)": f"{np.mean(protected):.2f} ({max(protected):.2f})",
    }


def against_pngquant():
    held_out = _figures(held_out_photos())
    tuned = _figures(tuning_photos())
    header = [
        f"Defaults, against pngquant {pngquant_version()}",
        f"{len(held_out_photos())} photos held out",
        f"{len(tuning_photos())} photos tuned on",
    ]
    return table(header, [[name, f"**{figure}**", tuned[name]] for name, figure in held_out.items()])
