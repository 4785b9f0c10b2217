"""Debian's threaded libimagequant, through ctypes."""

import ctypes
from ctypes import c_double, c_float, c_size_t, c_void_p

import numpy as np

_LIBRARY = ctypes.CDLL("libimagequant.so.0")
for _name in ("liq_attr_create", "liq_image_create_rgba", "liq_quantize_image", "liq_get_palette"):
    getattr(_LIBRARY, _name).restype = c_void_p
_COUNT_BYTES = 4  # a palette is its count, and then 256 RGBA entries


def version():
    number = _LIBRARY.liq_version()
    return f"{number // 10_000}.{number // 100 % 100}.{number % 100}"


def quantize(pixels, k, dither):
    """The palette and indices for an RGBA array, at the library's default speed."""
    height, width, _ = pixels.shape
    options = c_void_p(_LIBRARY.liq_attr_create())
    _LIBRARY.liq_set_max_colors(options, k)
    data = c_void_p(pixels.ctypes.data)
    image = c_void_p(_LIBRARY.liq_image_create_rgba(options, data, width, height, c_double(0)))
    result = c_void_p(_LIBRARY.liq_quantize_image(options, image))
    _LIBRARY.liq_set_dithering_level(result, c_float(dither))
    indices = np.empty((height, width), np.uint8)
    _LIBRARY.liq_write_remapped_image(result, image, c_void_p(indices.ctypes.data), c_size_t(indices.size))
    palette = np.frombuffer(ctypes.string_at(_LIBRARY.liq_get_palette(result) + _COUNT_BYTES, 256 * 4), np.uint8)
    _LIBRARY.liq_result_destroy(result)
    _LIBRARY.liq_image_destroy(image)
    _LIBRARY.liq_attr_destroy(options)
    return palette.reshape(256, 4), indices
