import cv2
import numpy as np
import pytest

from vfss_ros.errors import VfssError
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.rectification import LensChooser

PINHOLE = (640, 480), (520, 520), (319.5, 239.5)
RECTIFIED = Lens((640, 480), (400, 400), (319.5, 239.5))
RAW = (
    Lens(*PINHOLE, "plumb_bob", (-0.3, 0.1, 0.001, 0.002, 0)),
    Lens(*PINHOLE, "equidistant", (0,) * 4),
)


def stripes_through(lens):
    x, y, _ = np.moveaxis(lens.rays(lens.size_wh), -1, 0)
    grey = 128 + (900 * np.sin(24 * (y + 0.1 * x))).clip(-60, 60)
    return cv2.merge([grey.astype(np.uint8)] * 3)


@pytest.mark.parametrize("raw", RAW)
def test_straight_edges_tell_which_lens_took_the_picture_and_that_holds(raw):
    for lens in raw, RECTIFIED:
        chooser = LensChooser()
        blank = np.full((480, 640, 3), 99, np.uint8)
        with pytest.raises(VfssError, match="set calibration to raw or rectified"):
            chooser.choose(raw, RECTIFIED, blank)
        assert chooser.choose(raw, RECTIFIED, stripes_through(lens)) == lens
        assert chooser.choose(raw, RECTIFIED, blank) == lens


def test_lenses_that_hardly_differ_need_no_edges():
    raw = Lens(*PINHOLE, "plumb_bob", (-0.05, 0.06, 0, 0, -0.02))
    assert LensChooser().choose(raw, Lens(*PINHOLE), np.zeros((480, 640, 3), np.uint8)) == raw


@pytest.mark.parametrize("lens", [*RAW, RECTIFIED])
def test_a_ray_is_projected_onto_its_own_pixel(lens):
    pixels = lens.project(3 * lens.rays((32, 24)).reshape(-1, 3)) * (32, 24) - 0.5
    np.testing.assert_allclose(pixels, np.argwhere(np.ones((24, 32)))[:, ::-1], atol=1e-3)
    assert np.isnan(lens.project(np.array([[0.0, 0, -1]]))).all()
