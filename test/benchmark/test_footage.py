import numpy as np
import pytest
from PIL import Image

from vfss_ros.benchmark.footage import read_footage
from vfss_ros.errors import VfssError


def save_greys(folder, *levels):
    for index, level in enumerate(levels):
        Image.fromarray(np.full((48, 64), level, np.uint8)).save(folder / f"{index}.png")


def test_frames_that_do_not_move_are_dropped(tmp_path):
    save_greys(tmp_path, 0, 0, 5, 10, 100, 101)
    assert [frame[0, 0, 0] for frame in read_footage(tmp_path)] == [0, 10, 100]


def test_a_still_scene_is_refused(tmp_path):
    save_greys(tmp_path, 7, 7)
    with pytest.raises(VfssError, match="things move"):
        read_footage(tmp_path)
