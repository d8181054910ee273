"""Field cases C3, C4 and C5, at the decoder."""

import contextlib
import pickle
import struct
import subprocess
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import encoded, raw_image

from olnt_ros.errors import InputError
from olnt_ros.io.images.depth import decode_depth
from olnt_ros.io.images.messages import ENCODINGS, ImageDecoder, image_fields
from olnt_ros.synthetic import texture

BGR = texture(64, 48, (60, 120, 190), grain=24)
BGR[0, :2] = 255
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
ALPHA = np.full_like(GREY, 255)


def mosaic(pattern):
    pixels = np.empty_like(GREY)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern):
        pixels[row::2, column::2] = BGR[row::2, column::2, "bgr".index(colour)]
    return pixels


def yuv_pictures():
    planes = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420)
    y, (u, v) = planes[:48], planes[48:].reshape(2, 24, 32)
    uv, vu = np.dstack([u, v]).reshape(24, 64), np.dstack([v, u]).reshape(24, 64)
    chroma = uv.repeat(2, axis=0)
    return {
        **dict.fromkeys(("yuyv", "yuy2", "yuv422_yuy2"), np.dstack([y, chroma])),
        **dict.fromkeys(("uyvy", "yuv422"), np.dstack([chroma, y])),
        "nv12": np.vstack([y, uv]),
        "nv21": np.vstack([y, vu]),
        "nv24": np.vstack([y, chroma.reshape(48, 32, 2).repeat(2, axis=1).reshape(96, 64)]),
    }


EIGHT_BIT = {
    "bgr": BGR,
    "rgb": BGR[..., ::-1],
    "bgra": np.dstack([BGR, ALPHA]),
    "rgba": np.dstack([BGR[..., ::-1], ALPHA]),
    "mono": GREY,
    **{f"bayer_{pattern}": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
PICTURES = {
    **{f"{name}8": pixels for name, pixels in EIGHT_BIT.items()},
    **{f"{name}16": pixels.astype(np.uint16) * 257 for name, pixels in EIGHT_BIT.items()},
    **yuv_pictures(),
}
for generic, like in (("UC1", "mono"), ("UC3", "bgr"), ("UC4", "bgra")):
    PICTURES |= {f"{bits}{generic}": PICTURES[f"{like}{bits}"] for bits in (8, 16)}


def message(encoding, **layout):
    if encoding == "nv24" and (padding := layout.get("padding")):  # twice as much in the chroma
        luma, chroma = PICTURES[encoding][:48], PICTURES[encoding][48:].reshape(48, 128)
        planes = [np.pad(luma, ((0, 0), (0, padding))), np.pad(chroma, ((0, 0), (0, 2 * padding)))]
        padded = raw_image(np.vstack([p.reshape(-1, 64 + padding) for p in planes]), encoding)
        return SimpleNamespace(**vars(padded) | {"width": 64, "height": 48})
    return raw_image(np.ascontiguousarray(PICTURES[encoding]), encoding, height=48, **layout)


def decode(item):
    return ImageDecoder().decode(item)


def compressed(data, kind):
    return SimpleNamespace(format=kind, data=data)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b)


def test_every_encoding_has_a_picture_here():
    assert {name.lower() for name in PICTURES} == set(ENCODINGS)


@pytest.mark.parametrize("layout", [{}, {"padding": 7}, {"big_endian": True, "padding": 2}])
@pytest.mark.parametrize("encoding", PICTURES)
def test_every_encoding_gives_the_same_picture(encoding, layout):
    frame = decode(message(encoding, **layout))
    lossy = encoding.startswith(("bayer", "yu", "uy", "nv"))
    wanted = GREY if encoding.startswith("mono") or encoding.endswith("C1") else BGR
    assert frame.dtype == np.uint8
    assert difference(frame, wanted).mean() <= (2 if lossy else 0)


ORACLE = """
import pickle, sys, types
from cv_bridge import CvBridge
bridge, frames = CvBridge(), []
for fields, wanted in pickle.load(sys.stdin.buffer):
    frame = bridge.imgmsg_to_cv2(types.SimpleNamespace(**fields), wanted)
    back = bridge.cv2_to_imgmsg(frame.copy(), wanted)
    names = "height width encoding is_bigendian step".split()
    frames.append({name: getattr(back, name) for name in names} | {"data": bytes(back.data)})
pickle.dump(frames, sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def cv_bridge(missing):
    """cv_bridge's conversions, as messages. It needs the system's Python and NumPy."""
    for flags in (["-I"], []):
        python = ["/usr/bin/python3", *flags, "-c"]
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            probe = "import cv2, cv_bridge.boost.cv_bridge_boost"
            subprocess.run([*python, probe], check=True, capture_output=True)
            break
    else:
        missing("no cv_bridge to compare with: install python3-cv-bridge")

    def convert(jobs):
        done = subprocess.run([*python, ORACLE], input=pickle.dumps(jobs), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return [SimpleNamespace(**fields) for fields in pickle.loads(done.stdout)]

    return convert


def test_decoding_agrees_with_cv_bridge(cv_bridge):
    known = [f"{name}{bits}" for name in EIGHT_BIT for bits in (8, 16)] + ["yuv422"]
    messages = [message(name, big_endian=big) for name in known for big in (False, True)]
    jobs = [(vars(m), "mono8" if m.encoding.startswith("mono") else "bgr8") for m in messages]
    for ours, theirs in zip(messages, cv_bridge(jobs), strict=True):
        # cv_bridge interpolates a 16-bit mosaic before it rounds, and we after.
        allowed = 1 if ours.encoding.startswith("bayer") and ours.encoding.endswith("16") else 0
        assert difference(decode(ours), decode(theirs)).max() <= allowed, ours.encoding


def test_cv_bridge_reads_our_images(cv_bridge):
    frames = [BGR, GREY, BGR[5:30, 3:40], GREY[..., None]]
    jobs = [(fields, fields["encoding"]) for fields in map(image_fields, frames)]
    for frame, theirs in zip(frames, cv_bridge(jobs), strict=True):
        assert theirs.data == frame.tobytes()


def test_nv24_whose_step_counts_both_planes():
    folded = message("nv24")
    folded.step *= 3
    assert difference(decode(folded), decode(message("nv12"))).max() <= 1


def test_nv12_whose_step_counts_both_planes():
    folded = message("nv12")
    folded.step = 96
    assert np.array_equal(decode(folded), decode(message("nv12")))


def test_twelve_bit_colour_is_not_dark():
    pixels = np.round(BGR * (4095 / 255)).astype(np.uint16)
    assert np.array_equal(decode(raw_image(pixels, "bgr16")), BGR)


@pytest.mark.parametrize(
    ("pixels", "suffix", "kind", "wanted", "allowed"),
    [
        (BGR, ".jpg", "jpeg", BGR, 2),
        (BGR, ".jpg", "rgb8; jpeg compressed bgr8", BGR, 2),
        (BGR, ".png", "png", BGR, 0),
        (BGR, ".tiff", "bgr8; tiff compressed ", BGR, 0),
        (PICTURES["rgb8"], ".tiff", "rgb8; tiff compressed ", BGR, 0),
        (PICTURES["bgr16"], ".png", "rgb16; png compressed bgr16", BGR, 0),
        (PICTURES["bgra8"], ".png", "png", BGR, 0),
        (GREY, ".png", "mono8; png compressed ", GREY, 0),
        (GREY, ".jpg", "bayer_rggb8; jpeg compressed mono8", GREY, 2),
        (mosaic("grbg"), ".png", "bayer_grbg8; png compressed ", BGR, 2),
    ],
)
def test_compressed_images(pixels, suffix, kind, wanted, allowed):
    assert difference(decode(compressed(encoded(pixels, suffix), kind)), wanted).mean() <= allowed


def test_a_jpeg_may_have_anything_after_its_end():
    data = encoded(BGR, ".jpg") + b"\0\0\xff\xda\0"
    assert difference(decode(compressed(data, "jpeg")), BGR).mean() < 2


def thermal(scene, seed):
    noise = np.random.default_rng(seed).normal(0, 2, scene.shape)
    return raw_image((29_000 + scene + noise).astype(np.uint16), "mono16")


def test_thermal_contrast_is_stretched_and_ignores_a_hot_object():
    decoder, room = ImageDecoder(), GREY * 2.0
    before = decoder.decode(thermal(room, 0))
    assert before.std() > 15
    room[10:35, 10:25] += 1500
    for seed in range(1, 100):
        after = decoder.decode(thermal(room, seed))
    assert abs(after[:, 30:].mean() - before[:, 30:].mean()) < 0.5
    assert after[10:35, 10:25].min() > after[1:, 30:].max()


@pytest.mark.parametrize("steps", [[4000], range(600)], ids=["jump", "drift"])
def test_thermal_contrast_follows_the_whole_view(steps):
    decoder = ImageDecoder()
    decoder.decode(thermal(GREY * 2.0, 0))
    for step in steps:
        frame = decoder.decode(thermal(GREY * 2.0 + step, step))
    assert frame.std() > 8


def test_a_blank_thermal_view_is_not_amplified_noise():
    assert decode(thermal(np.zeros((48, 64)), 0)).std() < 3


def png_that_declares(width, height):
    data = encoded(GREY, ".png")
    chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]


def changed(encoding, /, **fields):
    return SimpleNamespace(**vars(message(encoding)) | fields)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (changed("bgr8", data=b"\0" * 100), "cut off at 100 of 9216 bytes"),
        (changed("bgr8", data=b""), "cut off"),
        (changed("bgr8", step=10), "step 10"),
        (changed("bgr8", width=0, height=0), "0x0"),
        (changed("bgr8", width=10**6), "1000000x48"),
        (changed("bgr8", encoding="h264"), "'h264' is not supported"),
        (changed("yuyv", width=63), "even"),
        (compressed(b"", "jpeg"), "0 bytes"),
        (compressed(encoded(BGR, ".jpg")[:-200], "jpeg"), "cut off"),
        (compressed(encoded(BGR, ".png")[:-200], "png"), "cut off"),
        (compressed(png_that_declares(9000, 100), "png"), "9000x100"),
        (compressed(png_that_declares(60_000, 60_000), "png"), "too large"),
        (compressed(b"", "16UC1; compressedDepth png"), "is depth"),
    ],
)
def test_bad_frames_are_refused_with_the_cause(bad, cause):
    with pytest.raises(InputError, match=cause):
        decode(bad)


@given(
    st.sampled_from([*PICTURES, "32FC1", ""]),
    *[st.integers(0, 20)] * 2,
    st.integers(0, 200),
    st.integers(0, 4000),
    st.booleans(),
)
def test_any_header_gives_a_frame_or_a_refusal(encoding, width, height, step, size, big):
    data = np.random.default_rng(size).bytes(size)
    item = SimpleNamespace(
        encoding=encoding, width=width, height=height, step=step, data=data, is_bigendian=big
    )
    for read in (decode, decode_depth):
        with contextlib.suppress(InputError):
            assert read(item).shape[:2] == (height, width)


@pytest.mark.filterwarnings("ignore:::PIL")
@given(
    st.sampled_from([".jpg", ".png", ".tiff", ".bmp"]),
    st.dictionaries(st.integers(-200, 200), st.integers(0, 255), max_size=4),
)
def test_any_damaged_picture_gives_a_frame_or_a_refusal(suffix, damage):
    data = bytearray(encoded(BGR, suffix))
    for place, value in damage.items():
        data[place] = value
    with contextlib.suppress(InputError):
        assert decode(compressed(data, "")).dtype == np.uint8
