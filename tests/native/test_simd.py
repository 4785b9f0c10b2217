"""Each function of `simd` against NumPy."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import TypingError

from kmeans_studio.native import simd
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import load, store

LANES = 16
WIDE = 64


def random(dtype, seed, count=LANES):
    """Values over the dtype's whole range. Floats are small and whole, so that arithmetic on them is exact."""
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return (rng.integers(1, 50, count) * rng.choice([-1, 1], count)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)


def pair(dtype):
    left, right = random(dtype, 1), random(dtype, 2)
    right[::5] = left[::5]
    return left, right


def as_bits(mask):
    return sum(1 << lane for lane in np.flatnonzero(mask).tolist())


@kernel
def copy_lanes(source, start, target, place):
    store(target, place, load(source, start, LANES))


def test_load_and_store_take_any_position_and_touch_nothing_else():
    source = np.arange(60, dtype=np.uint8).reshape(6, 10)
    target = np.full(40, 255, np.uint8)
    copy_lanes(source, 7, target, 3)
    assert target.tolist() == [255] * 3 + list(range(7, 23)) + [255] * 21


def test_a_store_of_another_dtype_does_not_compile():
    with pytest.raises(TypingError):
        copy_lanes(np.zeros(LANES, np.float64), 0, np.zeros(LANES, np.float32), 0)


@kernel
def arithmetic(lefts, rights, out):
    left = load(lefts, 0, LANES)
    right = load(rights, 0, LANES)
    store(out[0], 0, left + right)
    store(out[1], 0, left - right)
    store(out[2], 0, left * right)
    store(out[3], 0, 3 - left * 2)
    store(out[4], 0, simd.minimum(left, right))
    store(out[5], 0, simd.maximum(left, 7))
    store(out[6], 0, simd.where(left < right, left, 9))
    left += right
    left *= 3
    left -= 1
    store(out[7], 0, left)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.uint8])
def test_arithmetic(dtype):
    left, right = pair(dtype)
    out = np.zeros((8, LANES), dtype)
    arithmetic(left, right, out)
    expected = [
        left + right,
        left - right,
        left * right,
        3 - left * 2,
        np.minimum(left, right),
        np.maximum(left, 7),
        np.where(left < right, left, 9),
        (left + right) * 3 - 1,
    ]
    np.testing.assert_array_equal(out, expected)


@kernel
def compare(lefts, rights):
    left = load(lefts, 0, LANES)
    right = load(rights, 0, LANES)
    return (
        simd.bits(left < right),
        simd.bits(left <= right),
        simd.bits(left > right),
        simd.bits(left >= right),
        simd.bits(left == right),
        simd.bits(left != right),
        simd.bits((left < right) & (left > 0)),
        simd.bits((left < right) | (left > 0)),
    )


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint32])
def test_comparisons_know_signed_from_unsigned(dtype):
    left, right = pair(dtype)
    less = left < right
    masks = [less, left <= right, left > right, left >= right, left == right, left != right]
    masks += [less & (left > 0), less | (left > 0)]
    assert compare(left, right) == tuple(map(as_bits, masks))


def test_nan_fails_every_comparison_and_loses_on_the_left():
    nans = np.full(LANES, np.nan, np.float32)
    right = random(np.float32, 0)
    out = np.zeros((8, LANES), np.float32)
    arithmetic(nans, right, out)
    assert compare(nans, right) == (0,) * 8
    np.testing.assert_array_equal(out[4], right)


@kernel
def float_functions(lefts, rights, out):
    left = load(lefts, 0, LANES)
    store(out[0], 0, simd.absolute(left))
    store(out[1], 0, simd.sqrt(simd.absolute(left)))
    store(out[2], 0, left / load(rights, 0, LANES))
    store(out[3], 0, 1 / left)


def test_float_functions_round_as_numpy_does():
    left, right = pair(np.float32)
    out = np.zeros((4, LANES), np.float32)
    float_functions(left, right, out)
    np.testing.assert_array_equal(out, [abs(left), np.sqrt(abs(left)), left / right, 1 / left])


@kernel
def bitwise(lefts, rights, out):
    left = load(lefts, 0, LANES)
    right = load(rights, 0, LANES)
    store(out[0], 0, left & right)
    store(out[1], 0, left | right)
    store(out[2], 0, left ^ right)
    store(out[3], 0, left << 3)
    store(out[4], 0, left >> 3)


def test_bitwise_operators_shift_in_zeros():
    left, right = pair(np.int32)
    out = np.zeros((5, LANES), np.int32)
    bitwise(left, right, out)
    np.testing.assert_array_equal(out, [left & right, left | right, left ^ right, left << 3, left.view(np.uint32) >> 3])


@kernel
def reductions(values):
    vector = load(values, 0, WIDE)
    return simd.lowest(vector), simd.highest(vector), simd.total(vector)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint8])
def test_reductions(dtype):
    values = random(dtype, 3, WIDE)
    assert reductions(values) == (values.min(), values.max(), values.sum(dtype=dtype))


@kernel
def convert_into(source, target):
    store(target, 0, simd.convert(load(source, 0, LANES), target.dtype.type))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (np.uint8, np.int32),
        (np.int16, np.int32),
        (np.int32, np.uint8),
        (np.uint32, np.float32),
        (np.int32, np.float32),
        (np.float32, np.int32),
        (np.float32, np.float64),
        (np.float64, np.float32),
    ],
)
def test_convert(before, after):
    source = random(before, 4)
    if source.dtype.kind == "f":
        source /= 7
    target = np.zeros(LANES, after)
    convert_into(source, target)
    np.testing.assert_array_equal(target, source.astype(after))


@kernel
def rearrange(table, positions, out):
    picked = simd.gather(table, load(positions, 0, LANES))
    store(out[0], 0, picked)
    store(out[1], 0, simd.compress(picked > 0, picked))
    store(out[2], 0, simd.lane_numbers(LANES))
    store(out[3], 0, simd.reinterpret(simd.full(LANES, 1.5, np.float32), np.int32))


def test_gather_compress_and_making_vectors():
    table = random(np.int32, 5, 256)
    positions = random(np.uint8, 6)
    out = np.zeros((4, LANES), np.int32)
    rearrange(table, positions, out)
    picked = table[positions]
    kept = picked[picked > 0]
    compressed = [*kept, *picked[len(kept) :]]
    np.testing.assert_array_equal(out, [picked, compressed, range(LANES), [0x3FC00000] * LANES])


@kernel
def list_positive(values, out):
    staged = simd.scratch(WIDE, np.float32)
    store(staged, 0, load(values, 0, WIDE))
    remaining = simd.bits(load(staged, 0, WIDE) > 0)
    count = simd.count_bits(remaining)
    for place in range(count):
        out[place] = simd.first_bit(remaining)
        remaining &= remaining - 1
    return count, len(staged), staged[WIDE - 1]


def test_a_mask_of_64_lanes_is_walked_in_order_through_a_scratch_array():
    values = random(np.float32, 7, WIDE)
    values[-1] = 5  # the last lane is the integer's sign bit
    out = np.zeros(WIDE, np.int64)
    count, scratch_size, last = list_positive(values, out)
    assert out[:count].tolist() == np.flatnonzero(values > 0).tolist()
    assert (scratch_size, last) == (WIDE, 5)


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="it names x86 processors")
@pytest.mark.parametrize(("processor", "lanes"), [("x86-64", 4), ("haswell", 8), ("skylake-avx512", 16)])
def test_the_register_width_is_that_of_the_processor_compiled_for(processor, lanes):
    code = "from kmeans_studio.native import simd; print(simd.REGISTER_LANES)"
    target = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "+sse2"}
    assert int(subprocess.check_output([sys.executable, "-c", code], env=os.environ | target)) == lanes
