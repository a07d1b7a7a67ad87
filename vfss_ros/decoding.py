"""Image messages, live or from a bag, as arrays. cv_bridge misreads padded rows, and needs ROS."""

import io
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import check_size
from vfss_ros.images.contrast import Contrast

Message = Any
"""A `sensor_msgs` Image or CompressedImage, of rclpy or of rosbags."""


class Layout(NamedTuple):
    """How an encoding lies in memory, and OpenCV's conversion of it to RGB."""

    channels: int
    sample_bytes: int
    to_rgb: int | None
    multiple_hw: tuple[int, int] = (1, 1)
    rows_per_line: float = 1.0


_FAMILIES = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    # ROS names a pattern by its first row, OpenCV by its second row from the second column.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
LAYOUTS = {
    f"{family}{bits}": Layout(channels, bits // 8, to_rgb)
    for family, (channels, to_rgb) in _FAMILIES.items()
    for bits in (8, 16)
} | {
    "uyvy": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY, (1, 2)),
    "yuyv": Layout(2, 1, cv2.COLOR_YUV2RGB_YUYV, (1, 2)),
    "nv12": Layout(1, 1, cv2.COLOR_YUV2RGB_NV12, (2, 2), 1.5),
    "nv21": Layout(1, 1, cv2.COLOR_YUV2RGB_NV21, (2, 2), 1.5),
}
ALIASES = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv"} | {
    f"{bits}uc{channels}": f"{family}{bits}"
    for channels, family in ((1, "mono"), (3, "bgr"), (4, "bgra"))
    for bits in (8, 16)
}

DEPTH_LAYOUTS = {
    "16uc1": LAYOUTS["mono16"],
    "mono16": LAYOUTS["mono16"],
    "32fc1": Layout(1, 4, None),
}
DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth's: a format, and two terms of quantisation
_TOO_FAR = 1e5  # metres. Some drivers mark a missing reading with the largest float.


def message_to_rgb(message: Message, contrast: Contrast | None = None) -> NDArray[np.uint8]:
    """Return the picture in `message` as (height, width, 3) RGB, which may share its memory.

    The 16-bit frames of one camera share a `contrast`.
    """
    decode = _decompress if hasattr(message, "format") else _unpack
    pixels, layout = decode(message)
    rgb = pixels if layout.to_rgb is None else cv2.cvtColor(pixels, layout.to_rgb)
    if rgb.dtype == np.uint16:
        return (contrast or Contrast()).to_8_bits(rgb)
    return np.ascontiguousarray(rgb, np.uint8)


def message_to_depth(message: Message) -> NDArray[np.float32]:
    """Return (height, width) metres, with NaN where the camera has no reading."""
    if hasattr(message, "format"):
        samples = _decompress_depth(message)
    elif layout := DEPTH_LAYOUTS.get(message.encoding.lower()):
        samples = _read_samples(message, layout)
    else:
        raise VfssError(f"depth must be 16UC1 (mm) or 32FC1 (m), but is {message.encoding!r}")
    unit, saturated = (0.001, 65535) if samples.dtype == np.uint16 else (1, _TOO_FAR)
    metres: NDArray[np.float32] = np.multiply(samples, unit, dtype=np.float32)
    metres[(samples <= 0) | (samples >= saturated)] = np.nan
    return metres


def stamp_to_seconds(stamp: Any) -> float:
    """Return the stamp of a header, to within a microsecond."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def split_seconds(seconds: float) -> tuple[int, int]:
    """Undo `stamp_to_seconds`: return the `sec` and the `nanosec`."""
    return divmod(1000 * round(seconds * 1e6), 10**9)


def image_to_array(message: Message) -> NDArray[Any]:
    """Return the samples of `message` as they are, such as a mask's (height, width) ids."""
    return _unpack(message)[0]


def _unpack(message: Message) -> tuple[NDArray[Any], Layout]:
    encoding = message.encoding.lower()
    layout = LAYOUTS.get(ALIASES.get(encoding, encoding))
    if layout is None:
        raise VfssError(f"unknown encoding {message.encoding!r}; use one of {', '.join(LAYOUTS)}")
    return _read_samples(message, layout), layout


def _read_samples(message: Message, layout: Layout) -> NDArray[Any]:
    height, width, step = message.height, message.width, message.step
    image = f"a {width}x{height} {message.encoding} image"
    rows = int(height * layout.rows_per_line)
    pixel_bytes = layout.channels * layout.sample_bytes
    if not height or not width:
        raise VfssError(f"{image} has no pixels")
    check_size(width, height)
    if height % layout.multiple_hw[0] or width % layout.multiple_hw[1]:
        raise VfssError(f"{image} has an odd size, but its pixels share their colour in pairs")
    if step < width * pixel_bytes:
        raise VfssError(f"{image} needs a step of {width * pixel_bytes} or more, but has {step}")
    if len(message.data) < rows * step:
        raise VfssError(f"{image} needs {rows * step} bytes, but has {len(message.data)}")

    kind = {1: "u1", 2: "u2", 4: "f4"}[layout.sample_bytes]
    pixels: NDArray[Any] = np.ndarray(
        (rows, width, layout.channels),
        f"{'>' if message.is_bigendian else '<'}{kind}",
        message.data,
        strides=(step, pixel_bytes, layout.sample_bytes),
    )
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    return pixels[..., 0] if layout.channels == 1 else pixels


def _decompress(message: Message) -> tuple[NDArray[Any], Layout]:
    if "compressedDepth" in message.format:
        raise VfssError("compressedDepth holds distances, not a picture; use the colour topic")
    # EXIF rotation is ignored, so that the mask matches the camera's calibration.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    data = np.frombuffer(message.data, np.uint8)
    pixels = _imdecode(data, flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise VfssError(f"{data.size} bytes of format {message.format!r} are no JPEG or PNG image")
    if pixels.ndim == 3:
        return pixels, LAYOUTS["bgr8"]
    # One channel is grey, unless the format starts with a Bayer encoding: "bayer_rggb8; png ...".
    source = message.format.partition(";")[0]
    return pixels, LAYOUTS[source if source in LAYOUTS and "bayer" in source else "mono8"]


def _decompress_depth(message: Message) -> NDArray[Any]:
    headed = "compressedDepth" in message.format
    png = np.frombuffer(message.data, np.uint8)[DEPTH_HEADER.size if headed else 0 :]
    samples = _imdecode(png, cv2.IMREAD_UNCHANGED)
    if samples is None or samples.dtype != np.uint16 or samples.ndim != 2:
        raise VfssError(
            f"depth of format {message.format!r} is no 16-bit PNG; use png or the raw topic"
        )
    if not (headed and message.format.startswith("32FC1")):
        return samples
    _, scale, offset = DEPTH_HEADER.unpack_from(message.data)
    with np.errstate(all="ignore"):
        return np.where(samples, scale / (samples.astype(np.float32) - offset), np.nan)


def _imdecode(data: NDArray[np.uint8], flags: int) -> NDArray[Any] | None:
    """Read the size first, since a few kilobytes can hold a gigabyte of pixels."""
    try:
        size_wh = Image.open(
            io.BytesIO(data.data), formats=("JPEG", "PNG", "TIFF", "WEBP", "BMP")
        ).size
    except Image.DecompressionBombError as error:
        raise VfssError(str(error)) from None
    except (OSError, SyntaxError, ValueError):
        return None
    check_size(*size_wh)
    return cv2.imdecode(data, flags)
