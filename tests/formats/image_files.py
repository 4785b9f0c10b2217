"""Generated image files, of kinds that Pillow writes and of kinds that it does not."""

import struct
from io import BytesIO

import numpy as np
import png
from PIL import ExifTags, Image, ImageCms
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from kmeans_studio.formats.images.metadata.png import chunk

RED, BLUE, CLEAR = [255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]
P3 = ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))
SRGB = ((0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410))
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def saved(image, format="PNG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def with_chunks(data, *chunks):
    return data[:33] + b"".join(chunk(*pair) for pair in chunks) + data[33:]


def deep_png(rows, **options):
    file, samples = BytesIO(), np.array(rows)
    writer = png.Writer(samples.shape[1], len(samples), bitdepth=16, **options)
    writer.write(file, samples.reshape(len(samples), -1).tolist())
    return file.getvalue()


def tiff(samples, model, **tags):
    """An uncompressed TIFF of (height, width, channels) samples of any type, which Pillow cannot write."""
    height, width, channels = samples.shape
    planes = samples.transpose(2, 0, 1) if tags.get("PlanarConfiguration") == 2 else samples[None]
    size = planes[0].nbytes
    tags = {
        "ImageWidth": width,
        "ImageLength": height,
        "BitsPerSample": (8 * samples.itemsize,) * channels,
        "PhotometricInterpretation": model,
        "SamplesPerPixel": channels,
        "SampleFormat": ({"u": 1, "i": 2, "f": 3}[samples.dtype.kind],) * channels,
        "StripOffsets": tuple(range(0, samples.nbytes, size)),
        "StripByteCounts": (size,) * len(planes),
        **tags,
    }
    directory = ImageFileDirectory_v2()
    directory.update({ExifTags.Base[name].value: value for name, value in tags.items()})
    file = BytesIO()
    directory.save(file)
    return file.getvalue() + planes.tobytes()


def profile(primaries, curve):
    """A minimal ICC profile: RGB, or grey when there are no primaries."""

    def fixed(values):
        return b"".join(struct.pack(">i", round(value * 65_536)) for value in values)

    para = b"para" + struct.pack(">4xH2x", 3 if len(curve) == 5 else 0) + fixed(curve)
    white = fixed((0.9642, 1, 0.8249))
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white} | ({} if primaries else {b"kTRC": para})
    for letter, primary in zip((b"r", b"g", b"b"), primaries, strict=False):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(primary), letter + b"TRC": para}
    table, bodies = b"", b""
    for name, body in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(bodies), len(body))
        bodies += body
    fields = 132 + len(table + bodies), 4, b"mntr", b"RGB " if primaries else b"GRAY", b"XYZ ", b"acsp", white
    return struct.pack(">I4xB3x4s4s4s12x4s28x12s48xI", *fields, len(tags)) + table + bodies


def little_cms(image, icc):
    converted = ImageCms.profileToProfile(image, BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB")
    return np.asarray(converted).astype(int)


def srgb_levels(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def orientation(number):
    exif = Image.Exif()
    exif[0x0112] = number
    return exif
