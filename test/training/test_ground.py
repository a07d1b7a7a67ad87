import numpy as np
import pytest
from skimage import data

from vfss_ros.training.ground_scenes import Scenes
from vfss_ros.training.surfaces import GROUND, IGNORE, STUFF, THING, Photo


@pytest.mark.parametrize("size_wh", [(224, 160), (448, 160)])
def test_a_scene_depends_on_its_seed_alone_and_small_things_weigh_more(size_wh):
    labels = np.full((500, 741), STUFF, np.uint8)
    labels[300:], labels[100:200, 300:400], labels[:20] = GROUND, THING, IGNORE
    scenes = Scenes([Photo(data.stereo_motorcycle()[0], labels)], [])
    drawn = [scenes.draw(np.random.default_rng(seed), size_wh) for seed in (*range(30), 0)]
    np.testing.assert_equal(drawn[0], drawn[-1])
    images, labels, weights = map(np.stack, zip(*drawn, strict=True))
    assert images.shape[1:] == (3, *size_wh[::-1])
    assert labels.shape == weights.shape == images[:, 0, ::2, ::2].shape
    assert weights[labels == THING].max() > 4 * weights[labels == GROUND].max()
