"""Arrays as image messages. `vfss_ros.decoding` has the way back."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header


def array_to_image(pixels: NDArray[Any], encoding: str, header: Header) -> Image:
    """Wrap `pixels`, which are already in `encoding`."""
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    height, width = pixels.shape[:2]
    message = Image(
        header=header, height=height, width=width, encoding=encoding, step=pixels[0].nbytes
    )
    message.data.frombytes(pixels.data.cast("B"))  # Assigning an array is 1,000 times slower.
    return message


def rgb_to_jpeg(rgb: NDArray[np.uint8], header: Header, *, quality: int) -> CompressedImage:
    """Compress `rgb` as `image_transport` does."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
    message = CompressedImage(header=header, format="rgb8; jpeg compressed bgr8")
    message.data.frombytes(jpeg.data)
    return message
