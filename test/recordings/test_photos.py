import io
import os
import struct
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from vfss_ros.decoding import message_to_rgb
from vfss_ros.errors import VfssError
from vfss_ros.recordings import photos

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
    image = photos.read_image(tmp_path / name)
    assert (image.shape, image.dtype) == ((4, 6, 3), np.uint8)
    assert image[2, 3].tolist() == pytest.approx(expected, abs=3)


def test_exif_rotation_is_applied(tmp_path):
    pixels, exif = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    assert (photos.read_image(tmp_path / "a.png") == np.rot90(pixels, -1)).all()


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
            photos.read_image(tmp_path / name)


def test_listing_goes_deep_and_passes_over_hidden_files_and_pipes(tmp_path):
    for name in ("b.PNG", "a/c.jpg", "._b.png", ".cache/d.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe.png")
    found = photos.list_files(tmp_path, photos.IMAGE_SUFFIXES)
    assert found == [tmp_path / "a/c.jpg", tmp_path / "b.PNG"]


@pytest.mark.parametrize(
    ("suffix", "channels"), [("png", 1), ("tif", 1), ("pgm", 1), ("png", 3), ("tif", 3), ("ppm", 3)]
)
@pytest.mark.parametrize(("low", "high"), [(29_000, 30_020), (0, 1024), (0, 4096), (7000, 8200)])
def test_16_bits_give_the_same_picture_as_a_file_and_as_a_message(
    tmp_path, suffix, channels, low, high
):
    counts = np.random.default_rng(0).integers(low, high, (40, 60, channels), np.uint16)
    counts[3, 4] = 65535
    cv2.imwrite(str(path := tmp_path / f"a.{suffix}"), counts)
    message = SimpleNamespace(
        height=40, width=60, step=120 * channels, is_bigendian=0, data=counts.tobytes()
    )
    message.encoding = f"16UC{channels}"
    image = photos.read_image(path)
    assert len(np.unique(image)) > 250
    assert np.array_equal(image, message_to_rgb(message))


def heic(rgb, quarter_turns):
    """One H.265 picture in the fewest boxes that make a HEIC file."""

    def box(kind, *parts):
        return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)

    with av.open(file := io.BytesIO(), "w", "mp4") as video:
        stream = video.add_stream("libx265", 1, {"x265-params": "log-level=none"})
        stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
        video.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)) + stream.encode())
    with av.open(io.BytesIO(file.getvalue())) as video:
        setup, data = video.streams[0].codec_context.extradata, bytes(next(video.demux()))
    full, one = bytes(4), b"\0\1"
    size = box(b"ispe", full, struct.pack(">II", *rgb.shape[1::-1]))
    properties = box(b"ipco", box(b"hvcC", setup), size, box(b"irot", bytes([quarter_turns])))
    kind = box(b"ftyp", b"heic", full, b"mif1heic")

    def meta(offset):
        return box(
            b"meta",
            full,
            box(b"hdlr", full, full, b"pict", bytes(13)),
            box(b"pitm", full, one),
            box(b"iloc", full, b"\x44\0", struct.pack(">4H2I", 1, 1, 0, 1, offset, len(data))),
            box(b"iinf", full, one, box(b"infe", b"\2\0\0\0", one, b"\0\0hvc1\0")),
            box(b"iprp", properties, box(b"ipma", full, b"\0\0", one, one, b"\3\x81\2\x83")),
        )

    return kind + meta(len(kind + meta(0)) + 8) + box(b"mdat", data)


@pytest.mark.parametrize("turns", [0, 3])
def test_a_heic_photo_is_read_upright(tmp_path, turns):
    rgb = np.zeros((64, 128, 3), np.uint8)
    rgb[:, :64] = 200
    (path := tmp_path / "a.HEIC").write_bytes(whole := heic(rgb, turns))
    assert np.abs(photos.read_image(path) - np.rot90(rgb, turns).astype(int)).mean() < 3
    path.write_bytes(whole[:-20])
    with pytest.raises(VfssError, match=r"a\.HEIC"):
        photos.read_image(path)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_an_animation_or_a_stack_gives_all_its_frames(tmp_path, name):
    first, *rest = (Image.new("RGB", (16, 16), colour) for colour in ("red", "lime", "blue"))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[100, 300, 100])
    frames, times = zip(*photos.read_pages(tmp_path / name), strict=True)
    assert photos.count_pages(tmp_path / name) == 3
    assert [frame[0, 0].argmax() for frame in frames] == [0, 1, 2]
    assert times == (0, 0.1, 0.2 if name == "a.tif" else 0.4)
