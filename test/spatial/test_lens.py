import cv2
import numpy as np
import pytest

from vfss_ros.errors import VfssError
from vfss_ros.spatial.lens import Lens, same_shape

PINHOLE = (64, 48), (40.0, 42.0), (30.5, 25.0)
MATRIX = np.array([[40, 0, 30.5], [0, 42, 25], [0, 0, 1]])
PIXELS = np.dstack(np.meshgrid(np.arange(64), np.arange(48)))
DEPTH = np.random.default_rng(0).uniform(0.3, 9, (48, 64)).astype(np.float32)


def test_a_pinhole_gives_the_textbook_points():
    points = Lens(*PINHOLE).back_project(DEPTH)
    assert points.dtype == np.float32
    xy = (PIXELS - (30.5, 25)) / (40, 42) * DEPTH[..., None]
    np.testing.assert_allclose(points, np.dstack([xy, DEPTH]), atol=1e-5)


def test_a_half_size_pixel_looks_at_the_middle_of_its_four():
    lens = Lens(*PINHOLE)
    full, half = (lens.back_project(np.ones(shape, np.float32)) for shape in ((48, 64), (24, 32)))
    np.testing.assert_allclose(half, full.reshape(24, 2, 32, 2, 3).mean(axis=(1, 3)), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", (-0.28, 0.07, 0.001, -0.002, 0.0)),
        ("plumb_bob", (0.3, 0.1, 0.0, 0.0)),
        ("rational_polynomial", (0.5, -2.7, 0.0007, -0.0003, 1.6, 0.4, -2.5, 1.5)),
        ("rational_polynomial", (2.0, 0.5, 0.0, 0.001, 0.01, 2.3, 1.1, 0.1, *[0.0] * 6)),
        ("equidistant", (-0.01, 0.04, -0.04, 0.007)),
        ("equidistant", (0.0, 0.0, 0.0, 0.0)),
    ],
)
def test_opencv_projects_each_point_back_onto_its_pixel(model, distortion):
    points = Lens(*PINHOLE, model, distortion).back_project(DEPTH)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    still = np.zeros(3)
    pixels, _ = project(
        points.reshape(-1, 1, 3).astype(float), still, still, MATRIX, np.array(distortion)
    )
    np.testing.assert_allclose(pixels.reshape(PIXELS.shape), PIXELS, atol=0.002)
    assert np.array_equal(points[..., 2], DEPTH)


@pytest.mark.parametrize(
    "lens",
    [Lens(*PINHOLE, "plumb_bob", (-0.5,)), Lens((64, 48), (15, 15), (32, 24), "equidistant")],
)
def test_a_pixel_beyond_the_reach_of_the_model_has_no_point(lens):
    points = lens.back_project(DEPTH)
    assert np.isnan(points[0, 0]).all()
    assert np.isfinite(points[20:30, 25:35]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (((64, 48), (0.0, 0.0), (0.0, 0.0)), "not calibrated"),
        (((0, 0), (40.0, 40.0), (32.0, 24.0)), "not calibrated"),
        (((64, 48), (40.0, 40.0), (np.nan, 24.0)), "not calibrated"),
        ((*PINHOLE, "double_sphere", (0.1, 0.5)), "'double_sphere' with 2 coefficients"),
        ((*PINHOLE, "equidistant", (0.1,) * 5), "'equidistant' with 5 coefficients"),
    ],
)
def test_an_unusable_calibration_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(VfssError, match=cause):
        Lens(*arguments)


@pytest.mark.parametrize(
    ("size", "other", "expected"),
    [
        ((640, 480), (320, 240), True),
        ((370, 250), (741, 500), True),
        ((1280, 720), (427, 240), True),
        ((640, 480), (848, 480), False),
        ((640, 480), (640, 400), False),
        ((640, 480), (480, 640), False),
    ],
)
def test_shapes_match_whatever_the_scale(size, other, expected):
    assert same_shape(size, other) == same_shape(other, size) == expected
