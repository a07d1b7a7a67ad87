import numpy as np
import pytest

from vfss_ros.errors import VfssError
from vfss_ros.spatial.plausibility import floor_offset


@pytest.fixture(scope="module")
def offset(shoot):
    shot = shoot(lambda x, _: 0 * x)
    return lambda scale, rows=120: floor_offset(
        scale * shot.points, np.indices(shot.x.shape)[0] >= 120 - rows, shot.plane, 0.05
    )


@pytest.mark.parametrize("scale", [0.1, 4, 5, 10], ids=["cm", "L515", "TUM", "0.1 mm"])
def test_depth_in_other_units_does_not_fit_the_cameras_height(offset, scale):
    with pytest.raises(VfssError, match="below the camera, and TF 1 m"):
        offset(scale)


def test_a_floor_near_the_base_frame_is_measured_against_it(offset):
    assert (offset(1.02), offset(1.2), offset(5, rows=1)) == (0, pytest.approx(0.2, abs=0.01), None)
