import os
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from vfss_ros import media
from vfss_ros.errors import VfssError

RED, GREY = (255, 0, 0), (100, 100, 100)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "expected"),
    [
        ("a photo.JPG", "RGB", RED, RED),
        ("küche.webp", "RGB", RED, RED),
        ("print.jpg", "CMYK", (0, 255, 255, 0), RED),
        ("grey.png", "L", 100, GREY),
        ("deep.png", "I;16", 100 * 257, GREY),
        ("deep.tif", "I;16B", 100 * 257, GREY),
        ("deep.pgm", "I;16", 100 * 257, GREY),
        ("clear.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("half.png", "LA", (0, 155), GREY),
        ("palette.gif", "P", RED, RED),
        ("scan.bmp", "1", 1, (255, 255, 255)),
    ],
)
def test_photos_are_read_as_rgb(tmp_path, name, mode, stored, expected):
    Image.new(mode, (6, 4), stored).save(tmp_path / name)
    image = media.read_image(tmp_path / name)
    assert (image.shape, image.dtype) == ((4, 6, 3), np.uint8)
    assert image[2, 3].tolist() == pytest.approx(expected, abs=3)


def test_exif_rotation_is_applied(tmp_path):
    pixels, exif = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    assert (media.read_image(tmp_path / "a.png") == np.rot90(pixels, -1)).all()


def test_bad_photos_are_refused_with_their_name_and_cause(tmp_path):
    (tmp_path / "text.jpg").write_text("hello")
    Image.effect_noise((64, 64), 50).save(tmp_path / "cut.jpg")
    os.truncate(tmp_path / "cut.jpg", 1000)
    Image.new("F", (4, 4)).save(tmp_path / "float.tif")
    (tmp_path / "huge.pgm").write_bytes(b"P5 9000 9000 255 ")
    (tmp_path / "vast.pgm").write_bytes(b"P5 90000 90000 255 ")
    causes = {
        "text.jpg": "not an image",
        "cut.jpg": "truncated",
        "float.tif": "floating-point",
        "huge.pgm": "9000x9000 is over the limit",
        "vast.pgm": "exceeds limit",
        "absent.png": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(VfssError, match=f"{name}: .*{cause}"):
            media.read_image(tmp_path / name)


def test_listing_goes_deep_and_passes_over_hidden_files_and_pipes(tmp_path):
    for name in ("b.PNG", "a/c.jpg", "._b.png", ".cache/d.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe.png")
    found = media.list_files(tmp_path, media.IMAGE_SUFFIXES)
    assert found == [tmp_path / "a/c.jpg", tmp_path / "b.PNG"]


@pytest.mark.parametrize("name", ["a clip.mp4", "12:30 %d.mp4", os.fsdecode(b"caf\xe9.mp4")])
def test_a_video_survives_a_round_trip(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with media.write_video(Path(name), 12.5, (48, 32)) as write:
        for colour in (RED, GREY, RED):
            write(np.full((32, 48, 3), colour, np.uint8))
    with media.read_video(Path(name)) as video:
        assert (video.fps, video.length) == (12.5, 3)
        colours = np.array([frame[9, 9] for frame in video.frames], int)
    assert colours == pytest.approx(np.array([RED, GREY, RED]), abs=8)


@pytest.mark.parametrize(("name", "cause"), [("text.mp4", "not a video"), ("no.mp4", "No such")])
def test_bad_videos_are_refused(tmp_path, name, cause):
    (tmp_path / "text.mp4").write_text("hello")
    with pytest.raises(VfssError, match=f"{name}: {cause}"), media.read_video(tmp_path / name):
        pass


@pytest.mark.parametrize(
    ("stamps", "promised", "broke_off"),
    [
        pytest.param([0, 1, 2, 9], 10, False, id="a varying rate, in Matroska"),
        pytest.param([0, 0.1, 0.2, 0.3], 4, False, id="a long last frame, in MP4"),
        pytest.param([0, 1, 2, 3], 10, True, id="cut short"),
    ],
)
def test_only_a_video_that_ends_early_has_broken_off(stamps, promised, broke_off):
    left, frame = list(stamps), np.zeros((2, 2, 3), np.uint8)
    facts = {cv2.CAP_PROP_FPS: 1.0, cv2.CAP_PROP_FRAME_COUNT: promised}
    capture = SimpleNamespace(
        get=lambda key: facts.get(key) or 1000 * left.pop(0),
        retrieve=lambda: (True, frame),
        read=lambda: (bool(left), frame),
    )
    video = media.Video(capture)
    assert (len(list(video.frames)), video.broke_off) == (4, broke_off)
