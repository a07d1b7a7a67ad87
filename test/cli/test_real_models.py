import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from vfss_ros.recordings.video_writer import write_video


@pytest.mark.usefixtures("_shared_engine")
def test_a_photo_and_a_video_of_a_cat_are_named(vfss):
    Image.fromarray(data.chelsea()).save("photo.png")
    cat = data.chelsea()[:, :450]
    with write_video(Path("video.mp4"), 10, (450, 300)) as write:
        write(cat)
        write(cat)
    assert vfss("segment", "photo.png", "video.mp4", "--out", "out")[0] == 0
    for stem, mask in [("photo", "photo.png"), ("video", "video.masks/000001.png")]:
        classes = json.loads(Path(f"out/{stem}.json").read_bytes())["classes"]
        names = {known["id"]: known["name"] for known in classes}
        with Image.open(f"out/{mask}") as ids:
            assert names[np.asarray(ids)[150, 225]] == "cat"


def test_a_labelled_cat_is_scored(vfss):
    for folder, pixels in [("images", data.chelsea()), ("labels", np.ones((300, 451), np.uint8))]:
        Path(folder).mkdir()
        Image.fromarray(pixels).save(f"{folder}/a.png")
    Path("classes.txt").write_text("truck\nkitten\n")
    assert vfss("evaluate", "folder", ".", "--out", "out", "--profile", "realtime")[0] == 0
    result = json.loads(Path("out/report.json").read_bytes())["results"][0]
    assert result["hard"]["miou"] < 50 < result["soft"]["miou"]
