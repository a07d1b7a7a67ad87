import json
import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from vfss_ros.errors import VfssError
from vfss_ros.recordings.video_writer import write_video
from vfss_ros.recordings.videos import read_video

pytestmark = pytest.mark.usefixtures("channel_pipeline")


def photo(name, colour="red"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (48, 32), colour).save(name)
    return name


def clip(name, *colours):
    with write_video(Path(name), 10, (48, 32)) as write:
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
    with read_video(Path("out/v.overlay.mp4")) as overlay:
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
    writer = cv2.VideoWriter("v.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (48, 32))
    for _ in range(100):
        writer.write(np.zeros((32, 48, 3), np.uint8))
    writer.release()
    whole = Path("v.avi").read_bytes()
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


def test_a_videos_own_times_reach_the_json_and_the_overlay(vfss):
    with write_video(Path("v.dat"), 10, (48, 32)) as write:
        for seconds in (times := [0, 0.05, 0.5, 0.6]):
            write(np.zeros((32, 48, 3), np.uint8), seconds)
    assert vfss("segment", "v.dat", "--out", "out")[0] == 0
    facts = json.loads(Path("out/v.json").read_text())
    assert (facts["times"], facts["fps"]) == (times, 5)
    with read_video(Path("out/v.overlay.mp4")) as overlay:
        assert [seconds for _, seconds in overlay.frames] == pytest.approx(times)


def test_files_that_are_passed_over_are_counted_in_one_line(vfss):
    photo("in/a.png")
    clip("in/no suffix", "red")
    for name in ("a.txt", "b.txt", "code.ts", ".hidden"):
        Path("in", name).write_text("hello\n" * 999)
    code, printed, error = vfss("segment", "in", "--out", "out")
    assert (code, printed.count("\n")) == (0, 2)
    assert error == "vfss: in: passed over 3 files that are no photo, video or bag: 2 .txt, 1 .ts\n"


def test_a_run_that_ends_during_another_keeps_its_result(vfss, channel_pipeline, monkeypatch):
    for folder, colour in (("front", "red"), ("rear", "blue")):
        Path(folder).mkdir()
        clip(f"{folder}/clip.mp4", colour)
    segment = channel_pipeline.segment

    def run_the_other_meanwhile(self, image, classes=None):
        if image[0, 0].argmax() == 0:
            vfss("segment", "rear/clip.mp4", "--out", "out")
        return segment(self, image, classes)

    monkeypatch.setattr(channel_pipeline, "segment", run_the_other_meanwhile)
    for _ in range(2):
        assert vfss("segment", "front/clip.mp4", "--out", "out")[0] == 0
        found = {path.stem: classes(path) for path in Path("out").glob("*.json")}
        assert found == {"clip": {3: "blue"}, "clip-2": {1: "red"}}
        assert len(listing("out")) == 6


@pytest.mark.parametrize("step", range(6))
def test_a_failure_while_files_are_moved_keeps_the_earlier_result(vfss, monkeypatch, step):
    vfss("segment", clip("v.mp4", "red"), "--out", "out")
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    replace, calls = Path.replace, iter(range(99))

    def fail_once(source, target):
        if next(calls) == step:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    assert vfss("segment", clip("v.mp4", "blue", "blue"), "--out", "out")[0] == 1
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("number", "before", "code", "files"),
    [
        (signal.SIGHUP, signal.SIG_DFL, 130, 0),
        (signal.SIGTERM, signal.SIG_DFL, 130, 0),
        pytest.param(signal.SIGHUP, signal.SIG_IGN, 0, 3, id="nohup"),
    ],
)
def test_a_signal_leaves_nothing_unless_it_is_ignored(
    vfss, channel_pipeline, monkeypatch, number, before, code, files
):
    segment, handler = channel_pipeline.segment, signal.signal(number, before)

    def signal_first(*arguments):
        signal.raise_signal(number)
        return segment(*arguments)

    monkeypatch.setattr(channel_pipeline, "segment", signal_first)
    try:
        assert vfss("segment", clip("v.mp4", "red"), "--out", "out")[0] == code
    finally:
        signal.signal(number, handler)
    assert len(listing("out")) == files
