import contextlib
import struct
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from recordings import encoded, raw_image

from olnt_ros.errors import InputError
from olnt_ros.geometry.depth import in_metres
from olnt_ros.io.bags.bag import Bag
from olnt_ros.io.images.depth import decode_depth
from olnt_ros.io.images.rvl import decode_rvl

MILLIMETRES = np.arange(500, 500 + 12 * 16 * 20, 20, dtype=np.uint16).reshape(12, 16)
MILLIMETRES[3, 4:9] = 0
METRES = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan).astype(np.float32)


def rvl(values):
    """The encoder of Wilson's paper, written plainly."""
    numbers, previous = [], 0
    runs = [list(run) for _, run in groupby(values.ravel().tolist(), bool)]
    runs = [[], *runs] if runs[0][0] else runs
    for zeros, others in zip(runs[::2], [*runs[1::2], []]):
        numbers += [len(zeros), len(others)]
        for value in others:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
    digits = ""
    for number in numbers:
        *low, last = [int(digit) for digit in reversed(f"{number:o}")]
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(last)
    words = [int(digits[start : start + 8].ljust(8, "0"), 16) for start in range(0, len(digits), 8)]
    return struct.pack(f"<{len(words) + 2}I", *values.shape[::-1], *words)


def transported(kind, codec, values, scale=0.0, offset=0.0):
    payload = rvl(values) if codec == " rvl" else encoded(values, ".png")
    data = struct.pack("<iff", 0, scale, offset) + payload
    return SimpleNamespace(format=f"{kind}; compressedDepth{codec}", data=data)


@pytest.mark.parametrize(
    "message",
    [
        raw_image(MILLIMETRES, "16UC1"),
        raw_image(MILLIMETRES, "mono16", padding=3, big_endian=True),
        raw_image(METRES, "32FC1", big_endian=True),
        raw_image(np.nan_to_num(METRES, nan=np.inf), "32FC1"),
        raw_image(np.nan_to_num(METRES), "32FC1", padding=4),
        *(transported("16UC1", codec, MILLIMETRES) for codec in ("", " png", " rvl")),
    ],
)
def test_depth_is_metres_with_nan_for_unknown(message):
    metres = in_metres(decode_depth(message))
    assert metres.dtype == np.float32
    np.testing.assert_allclose(metres, METRES, rtol=1e-6)


@pytest.mark.parametrize("codec", [" png", " rvl"])
def test_float_depth_travels_as_quantised_inverse_depth(codec):
    scale = 100 * 101
    offset = 1 - scale / 10
    inverse = np.nan_to_num(scale / METRES + offset).astype(np.uint16)
    metres = in_metres(decode_depth(transported("32FC1", codec, inverse, scale, offset)))
    np.testing.assert_allclose(metres, METRES, atol=0.003)


def test_a_real_robots_depth_is_the_same_raw_and_compressed(data):
    topic = "/spot/depth/frontleft/image"
    raw = next(Bag(data / "bags/ros1-ctu-raw").read(topic))
    packed = next(Bag(data / "bags/ros1-ctu-compressed").read(f"{topic}/compressed"))
    assert 0.2 < np.nanmedian(in_metres(decode_depth(raw.message))) < 5
    np.testing.assert_array_equal(decode_depth(raw.message), decode_depth(packed.message))


@pytest.mark.parametrize(
    "message",
    [
        raw_image(np.zeros((8, 8, 3), np.uint8), "bgr8"),
        transported("16UC1", " png", np.zeros((8, 8), np.uint8)),
        SimpleNamespace(format="32FC1; compressedDepth", data=b"123"),
        SimpleNamespace(
            format="16UC1; compressedDepth rvl", data=bytes(12) + rvl(MILLIMETRES)[:50]
        ),
    ],
)
def test_what_is_not_depth_is_refused(message):
    with pytest.raises(InputError):
        decode_depth(message)


@given(arrays(np.uint16, (8, 9), fill=st.just(0)))
def test_rvl_returns_what_was_encoded(values):
    assert np.array_equal(decode_rvl(rvl(values)), values)


@given(st.binary(max_size=200))
def test_any_rvl_bytes_give_an_image_or_a_refusal(data):
    with contextlib.suppress(InputError):
        assert decode_rvl(struct.pack("<II", 9, 8) + data).shape == (8, 9)
