import cv2
import numpy as np
import pytest
from skimage import data

from vfss_ros.images.thumbnail import Thumbnail

GARAGE = cv2.resize(data.stereo_motorcycle()[0], (640, 480))
Y, X = np.mgrid[-1:1:480j, -1.33:1.33:640j]
SHAPES = {
    "half": Y > 0,
    "side": X > 0.4,
    "band": abs(Y - 0.5) < 0.2,
    "surround": np.hypot(X, Y) > 1,
}
RNG = np.random.default_rng(0)
FILLS = {
    "black": 0,
    "black with a sensor's noise": RNG.normal(10, 3, GARAGE.shape),
    "a JPEG's grey": 128,
    "a video's green": (0, 135, 0),
    "white": 255,
    "grey static": RNG.normal(128, 25, (480, 640, 1)),
    "colour static": RNG.integers(256, size=GARAGE.shape),
    "enlarged static": RNG.integers(256, size=(240, 320, 1)).repeat(2, 0).repeat(2, 1),
}


def as_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image.clip(0, 255).astype(np.uint8))[1], 1)


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_part_with_no_picture_is_found_and_the_rest_is_kept(shape, fill):
    where = SHAPES[shape]
    dead = cv2.resize(
        Thumbnail(as_jpeg(np.where(where[..., None], FILLS[fill], GARAGE))).dead, (640, 480)
    )
    assert dead[where].mean() > 0.97
    assert dead[~where].mean() < 0.3


def fine(texture):
    return np.dstack(
        [np.tile(cv2.resize(texture, (170, 170), interpolation=cv2.INTER_AREA), (3, 3))] * 3
    )


def simulated():
    image = np.full_like(GARAGE, 178)
    image[240:], image[150:260, 100:200] = 155, (200, 40, 40)
    return image


@pytest.mark.parametrize(
    "image",
    [GARAGE, GARAGE // 6, fine(data.gravel()), fine(data.grass()), fine(data.brick()), simulated()],
    ids=["photo", "dim", "gravel", "grass", "brick", "simulated"],
)
def test_a_picture_is_not_dead(image):
    assert Thumbnail(image).dead is None


@pytest.mark.parametrize("profile", ["realtime", "accurate"])
def test_dead_parts_are_unlabelled_and_static_alone_gets_no_name(pipeline, profile):
    segment = (
        pipeline.segment if profile == "accurate" else lambda i: pipeline.stream().process(i, 0)
    )
    result = segment(GARAGE * ~SHAPES["half"][..., None])
    assert not result.mask[240:].any()
    assert not result.confidence[240:].any()
    assert result.mask[:220].astype(bool).mean() > 0.5
    assert not segment(as_jpeg(FILLS["colour static"])).vocabulary.classes
