import io
import struct
from array import array

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from vfss_ros.decoding import ALIASES, LAYOUTS, image_to_array, message_to_depth, message_to_rgb
from vfss_ros.errors import VfssError
from vfss_ros.ros.conversions.images import array_to_image, rgb_to_jpeg

ORANGE = (200, 100, 30)
Y, U, V = 121, 82, 175  # the same colour in BT.601


def message(samples, encoding, *, padding=0, big=False, height=None):
    samples = np.asarray(samples, f"{'>' if big else '<'}u{2 if '16' in encoding else 1}")
    rows = [row.tobytes() + b"\xff" * padding for row in samples]
    return Image(
        height=height or len(rows),
        width=samples.shape[1],
        encoding=encoding,
        is_bigendian=int(big),
        step=len(rows[0]),
        data=array("B", b"".join(rows)),
    )


def compressed(data, label=""):
    return CompressedImage(format=label, data=array("B", bytes(data)))


@given(
    order=st.sampled_from(["rgb", "bgr", "rgba", "bgra"]),
    bits=st.sampled_from([8, 10, 12, 14, 16]),
    size=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    padding=st.integers(0, 5),
    big=st.booleans(),
)
def test_any_order_depth_padding_and_byte_order_decodes_exactly(order, bits, size, padding, big):
    rgb = np.random.default_rng(0).integers(0, 256, (*size, 3))
    rgb[0, 0, 0] = 255
    planes = dict(zip("rgb", np.moveaxis(rgb << (bits - 8), -1, 0), strict=True))
    planes["a"] = np.full(size, 255 if bits == 8 else 65535)
    samples = np.stack([planes[letter] for letter in order], axis=-1)
    encoding = f"{order}{8 if bits == 8 else 16}"
    decoded = message_to_rgb(message(samples, encoding, padding=padding, big=big))
    assert decoded.dtype == np.uint8
    assert np.array_equal(decoded, rgb)


@pytest.mark.parametrize(
    ("encoding", "pixel", "expected"),
    [
        ("mono8", 7, (7, 7, 7)),
        ("8UC1", 7, (7, 7, 7)),
        ("mono16", 1023, (255, 255, 255)),
        ("mono16", 0, (0, 0, 0)),
        ("8UC3", (1, 2, 3), (3, 2, 1)),
        ("8UC4", (1, 2, 3, 4), (3, 2, 1)),
    ],
)
def test_grey_and_untyped_pixels(encoding, pixel, expected):
    assert message_to_rgb(message([[pixel]], encoding)).tolist() == [[list(expected)]]


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_keeps_red_red(pattern, bits):
    cell = np.reshape([ORANGE["rgb".index(letter)] for letter in pattern], (2, 2))
    mosaic = np.tile(cell << (bits - 8), (3, 4))
    encoding = f"bayer_{pattern}{bits}"
    assert np.all(message_to_rgb(message(mosaic, encoding, padding=1)) == ORANGE)

    png = cv2.imencode(".png", mosaic.astype(f"uint{bits}"))[1]
    assert np.all(message_to_rgb(compressed(png, f"{encoding}; png compressed ")) == ORANGE)


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(
    ("encoding", "samples"),
    [
        ("yuv422", [[(U, Y), (V, Y)]] * 2),
        ("uyvy", [[(U, Y), (V, Y)]] * 2),
        ("yuv422_yuy2", [[(Y, U), (Y, V)]] * 2),
        ("yuyv", [[(Y, U), (Y, V)]] * 2),
        ("nv12", [[Y, Y], [Y, Y], [U, V]]),
        ("nv21", [[Y, Y], [Y, Y], [V, U]]),
    ],
)
def test_yuv_gives_the_same_picture_as_rgb(encoding, samples, padding):
    decoded = message_to_rgb(message(samples, encoding, padding=padding, height=2))
    np.testing.assert_allclose(decoded, np.full((2, 2, 3), ORANGE), atol=3)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"encoding": "32FC1"}, "unknown encoding '32FC1'"),
        ({"width": 0}, "no pixels"),
        ({"step": 5}, "step of 6 or more, but has 5"),
        ({"height": 3}, "needs 18 bytes, but has 12"),
        ({"encoding": "yuyv", "width": 3}, "odd size"),
    ],
)
def test_a_malformed_image_is_refused_with_the_cause(fields, cause):
    good = {"height": 2, "width": 2, "step": 6, "encoding": "rgb8", "data": [0] * 12}
    with pytest.raises(VfssError, match=cause):
        message_to_rgb(Image(**good | fields))


SIZES = st.integers(0, 6) | st.just(2**32 - 1)


@given(st.sampled_from([*LAYOUTS, *ALIASES]), SIZES, SIZES, st.integers(0, 50), st.integers(0, 400))
def test_any_header_gives_a_picture_of_its_size_or_a_refusal(encoding, height, width, step, length):
    image = Image(encoding=encoding, height=height, width=width, step=step, data=[9] * length)
    try:
        rgb = message_to_rgb(image)
    except VfssError:
        return
    assert rgb.shape == (height, width, 3)


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "RGB"), ("PNG", "RGB"), ("PNG", "RGBA")])
def test_compressed_images_need_no_format_and_are_never_rotated(kind, mode):
    file, exif = io.BytesIO(), PIL.Image.Exif()
    exif[0x0112] = 6  # "turn me a quarter"
    PIL.Image.new(mode, (6, 4), ORANGE).save(file, kind, exif=exif)
    decoded = message_to_rgb(compressed(file.getvalue()))
    np.testing.assert_allclose(decoded, np.full((4, 6, 3), ORANGE), atol=3)


@pytest.mark.parametrize(
    ("data", "label", "cause"),
    [
        (b"", "jpeg", "0 bytes"),
        (b"\xff\xd8\xff and no more", "jpeg", "no JPEG or PNG"),
        (bytes(20), "16UC1; compressedDepth png", "compressedDepth"),
    ],
)
def test_an_unusable_compressed_image_is_refused_with_the_cause(data, label, cause):
    with pytest.raises(VfssError, match=cause):
        message_to_rgb(compressed(data, label))


def test_a_mask_leaves_unpadded_and_little_endian():
    mask = np.array([[1, 9, 258], [65534, 9, 0]], ">u2")[:, ::2]
    image = array_to_image(mask, "mono16", Header(frame_id="lens"))
    assert (image.height, image.width, image.step, image.is_bigendian) == (2, 2, 4, 0)
    assert list(image.data) == [1, 0, 2, 1, 254, 255, 0, 0]
    assert np.array_equal(image_to_array(image), mask)


def test_another_decoder_reads_our_jpeg_in_the_right_colours():
    jpeg = rgb_to_jpeg(np.full((8, 8, 3), ORANGE, np.uint8), Header(), quality=95)
    pixel = PIL.Image.open(io.BytesIO(jpeg.data)).getpixel((0, 0))
    np.testing.assert_allclose(pixel, ORANGE, atol=3)


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize(
    ("encoding", "kind", "row"),
    [
        ("16UC1", "u2", [1250, 0, 65535, 0, 0]),
        ("mono16", "u2", [1250, 0, 65535, 0, 0]),
        ("32FC1", "f4", [1.25, 0, np.nan, np.inf, -np.inf]),
        ("32FC1", "f4", [1.25, -1, 3.4e38, 0, 0]),
    ],
)
def test_depth_is_metres_or_nan(encoding, kind, row, order):
    line = np.array(row, order + kind).tobytes() + b"\xff"
    image = Image(height=2, width=5, encoding=encoding, is_bigendian=int(order == ">"))
    image.step, image.data = len(line), array("B", 2 * line)
    metres = message_to_depth(image)
    assert metres.dtype == np.float32
    np.testing.assert_allclose(metres, [[1.25, *[np.nan] * 4]] * 2, rtol=1e-6)
    assert image.data.tobytes() == 2 * line


@pytest.mark.parametrize(
    ("label", "head", "expected"),
    [
        ("16UC1; compressedDepth png", bytes(12), 4),
        ("16UC1; compressedDepth", bytes(12), 4),
        ("16UC1; png compressed", b"", 4),
        ("32FC1; compressedDepth png", struct.pack("<iff", 0, 10100, -1050), 2),
    ],
)
def test_compressed_depth_is_exact(label, head, expected):
    png = cv2.imencode(".png", np.array([[4000, 0]], np.uint16))[1].tobytes()
    metres = message_to_depth(compressed(head + png, label))
    np.testing.assert_allclose(metres, [[expected, np.nan]], rtol=1e-6)


@pytest.mark.parametrize(
    ("data", "label"),
    [
        (bytes(40), "16UC1; compressedDepth rvl"),
        (bytes(5), "32FC1; compressedDepth png"),
        (cv2.imencode(".jpg", np.ones((8, 8), np.uint8))[1], "16UC1; jpeg compressed"),
    ],
)
def test_other_compressed_depth_is_refused_by_name(data, label):
    with pytest.raises(VfssError, match=label):
        message_to_depth(compressed(data, label))
