from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from vfss_ros.engines.cpu import CpuEngine
from vfss_ros.models import Models
from vfss_ros.profiles import PROFILES
from vfss_ros.settings import Settings


@pytest.mark.parametrize(
    ("profile", "shape", "runs"),
    [
        ("accurate", (375, 1242), 2),
        ("accurate", (801, 400), 2),
        ("accurate", (1080, 1920), 1),
        ("realtime", (375, 1242), 1),
    ],
)
def test_a_long_image_is_encoded_in_halves_whose_cells_keep_their_places(profile, shape, runs):
    def mean_colours(image):
        seen.append(image)
        cells = cv2.resize(image, models.profile.cells, interpolation=cv2.INTER_AREA)
        return (cells.reshape(-1, 3).astype(np.float32),)

    seen, models = [], Models(Settings(), PROFILES[profile], CpuEngine(), SimpleNamespace())
    models.encoder = mean_colours
    corners = np.random.default_rng(0).integers(256, size=(3, 3, 3), dtype=np.uint8)
    image = cv2.resize(corners, shape[::-1])
    cells = models.view(image).cells
    assert len(seen) == runs
    assert cells == pytest.approx(mean_colours(image)[0], abs=2)
