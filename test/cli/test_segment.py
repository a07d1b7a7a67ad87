import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vfss_ros import media
from vfss_ros.errors import VfssError

pytestmark = pytest.mark.usefixtures("channel_pipeline")


def photo(name, colour="red"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (48, 32), colour).save(name)
    return name


def clip(name, *colours):
    with media.write_video(Path(name), 10, (48, 32)) as write:
        for colour in colours:
            write(np.array(Image.new("RGB", (48, 32), colour)))
    return name


def listing(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def classes(path):
    return {known["id"]: known["name"] for known in json.loads(Path(path).read_bytes())["classes"]}


def test_a_photo_gives_a_mask_its_names_and_an_overlay(vfss):
    code, printed, _ = vfss("segment", photo("a.b.JPG", "blue"), "--out", "new/out")
    assert (code, printed) == (0, "a.b.JPG -> new/out/a.b.json: blue\n")
    assert listing("new/out") == ["a.b.json", "a.b.overlay.jpg", "a.b.png"]
    with Image.open("new/out/a.b.png") as mask:
        assert (mask.mode, mask.size, mask.getextrema()) == ("I;16", (48, 32), (3, 3))
    assert classes("new/out/a.b.json") == {3: "blue"}


def test_names_and_file_names_stay_as_they_are(vfss):
    source = photo(os.fsdecode(b"caf\xe9 1.png"))
    for _ in range(2):
        assert vfss("segment", source, "--out", "out", "--classes", '"стол" <b>,x')[0] == 0
    (described,) = Path("out").glob("*.json")
    assert classes(described) == {1: '"стол" <b>'}


def test_a_video_gives_masks_one_list_and_an_overlay_and_a_rerun_replaces_them(vfss):
    vfss("segment", clip("v.mp4", "lime", "lime", "lime"), "--out", "out")
    assert vfss("segment", clip("v.mp4", "red", "blue"), "--out", "out")[0] == 0
    assert listing("out") == ["v.json", "v.masks", "v.overlay.mp4"]
    assert listing("out/v.masks") == ["000000.png", "000001.png"]
    assert classes("out/v.json") == {1: "red", 3: "blue"}
    with media.read_video(Path("out/v.overlay.mp4")) as overlay:
        assert (overlay.length, overlay.fps) == (2, 10)


def test_bad_inputs_are_reported_and_the_rest_go_on(vfss):
    photo("in/deep/good.png")
    Path("in/bad.jpg").write_text("hello")
    Path("in/bad.mp4").write_text("hello")
    Path("empty").mkdir()
    code, _, errors = vfss("segment", "absent.png", "empty", "in", "--out", "out")
    assert code == 1
    named = [line.split(": ")[1] for line in errors.splitlines()]
    assert named == ["absent.png", "empty", "in/bad.jpg", "in/bad.mp4"]
    assert listing("out") == ["good.json", "good.overlay.jpg", "good.png"]


@pytest.mark.parametrize("first", ["a.png", "v.mp4"])
def test_a_missing_model_is_one_message_for_all_inputs(vfss, channel_pipeline, monkeypatch, first):
    def lack(*_):
        raise VfssError("the model is not on disk")

    monkeypatch.setattr(channel_pipeline, "segment", lack)
    inputs = first, photo("a.png"), photo("b.png"), clip("v.mp4", "red")
    assert vfss("segment", *inputs, "--out", "out") == (1, "", "vfss: the model is not on disk\n")
    assert listing("out") == []


def test_a_video_that_breaks_off_gives_its_first_frames_and_a_failing_exit_code(vfss):
    whole = Path(clip("v.avi", *["red", "blue"] * 50)).read_bytes()
    Path("v.avi").write_bytes(whole[: (whole.index(b"movi") + whole.rindex(b"idx1")) // 2])
    code, _, error = vfss("segment", "v.avi", "--out", "out")
    kept = len(listing("out/v.masks"))
    assert (code, error) == (1, f"vfss: v.avi: breaks off after {kept} of about 100 frames\n")
    assert 40 < kept < 60


def test_a_bad_input_leaves_its_stem_to_the_next(vfss):
    Path("a.jpg").write_text("hello")
    assert vfss("segment", "a.jpg", photo("a.png"), "--out", "out")[0] == 1
    assert listing("out") == ["a.json", "a.overlay.jpg", "a.png"]


def test_inputs_with_one_stem_keep_their_own_results_across_runs(vfss):
    vfss("segment", photo("x/a.png"), photo("x/a.jpg", "lime"), "x", "--out", "out")
    vfss("segment", photo("y/a.png", "blue"), "x/a.jpg", "--out", "out")
    found = {path.stem: classes(path) for path in Path("out").glob("*.json")}
    assert found == {"a": {1: "red"}, "a-2": {2: "lime"}, "a-3": {3: "blue"}}


def test_results_beside_the_inputs_replace_nothing_and_are_not_taken_as_inputs(vfss):
    originals = [Path(photo("a.png")), Path(clip("v.mp4", "red")), Path("v.json")]
    originals[2].write_text("[]")
    before = [path.read_bytes() for path in originals]
    vfss("segment", ".", "--out", ".")
    first = listing(".")
    assert vfss("segment", ".", "--out", ".")[0] == 0
    assert listing(".") == first
    assert {"a-2.png", "v-2.masks"} < set(first)
    assert [path.read_bytes() for path in originals] == before


def test_an_earlier_result_that_is_named_as_an_input_is_kept(vfss):
    vfss("segment", photo("a.jpg"), "--out", "out")
    before = Path("out/a.png").read_bytes()
    vfss("segment", photo("a.jpg", "blue"), "out/a.png", "--out", "out")
    assert Path("out/a.png").read_bytes() == before


def test_an_interrupt_leaves_nothing_half_written(vfss, channel_pipeline, monkeypatch):
    segment = channel_pipeline.segment

    def stop_at_blue(self, image, classes=None):
        if image[0, 0].argmax() == 2:
            raise KeyboardInterrupt
        return segment(self, image, classes)

    monkeypatch.setattr(channel_pipeline, "segment", stop_at_blue)
    assert vfss("segment", photo("a.png"), clip("v.mp4", "red", "blue"), "--out", "out")[0] == 130
    assert listing("out") == ["a.json", "a.overlay.jpg", "a.png"]
