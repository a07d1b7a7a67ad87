import os
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.recordings.timeline import Timeline
from vfss_ros.recordings.video_writer import write_video
from vfss_ros.recordings.videos import is_video, read_video

OPTIONS = {
    "libx264": {"g": "10", "sc_threshold": "0"},
    "libx265": {"x265-params": "log-level=none:keyint=10:scenecut=0:open-gop=0"},
}
KINDS = [
    ("mp4", "libx264"),
    ("mov", "libx265"),
    ("matroska", "libx264"),
    ("webm", "libvpx"),
    ("avi", "mjpeg"),
    ("avi", "libx264"),
    ("asf", "wmv2"),
    ("flv", "flv"),
    ("mpegts", "libx264"),
]


def picture(index):
    rgb = np.random.default_rng(index).integers(0, 9, (48, 64, 3), np.uint8)
    return rgb + np.uint8(20 + 6 * index)


def encode(path, container, codec, ticks=range(30), *, edit=lambda _, packet: packet, sound=0):
    """At 25 ticks a second, with `sound` seconds of audio. `edit` may change or drop a packet."""
    flags = {"movflags": "faststart"} if container in ("mp4", "mov") else {}
    with av.open(str(path), "w", container, container_options=flags) as file:
        stream = file.add_stream(codec, 25, OPTIONS.get(codec, {}))
        context = stream.codec_context
        context.width, context.height = 64, 48
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        audio = file.add_stream("aac", 8000, layout="mono") if sound else None
        packets = []
        for index, tick in enumerate(ticks):
            frame = av.VideoFrame.from_ndarray(picture(index))
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            packets += stream.encode(frame)
        edited = (edit(*each) for each in enumerate(packets + stream.encode()))
        file.mux([packet for packet in edited if packet is not None])
        if audio:
            samples = np.zeros((1, 8000 * sound), np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            frame.sample_rate, frame.pts = 8000, 0
            file.mux(audio.encode(frame) + audio.encode())
    return path


def read(path):
    with read_video(path) as video:
        frames = list(video.frames)
    return [round((rgb.mean() - 24) / 6) for rgb, _ in frames], [t for _, t in frames], video.loss


@pytest.mark.parametrize(
    ("container", "codec"),
    [*KINDS, ("mpeg", "mpeg2video"), ("h264", "libx264"), ("hevc", "libx265"), ("mjpeg", "mjpeg")],
)
def test_a_video_is_known_by_its_content_and_is_read_whole(tmp_path, container, codec):
    path = encode(tmp_path / "clip", container, codec)
    assert is_video(path)
    assert read(path) == ([*range(30)], pytest.approx(np.arange(30) / 25), "")


@pytest.mark.parametrize(("container", "codec"), [*KINDS[:5], KINDS[-1]])
def test_frames_keep_their_own_times(tmp_path, container, codec):
    ticks = [0, 1, 2, 9, 10, 40, 43]
    found = read(encode(tmp_path / "clip", container, codec, ticks))
    assert found == ([*range(7)], pytest.approx(np.divide(ticks, 25)), "")


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
def test_longer_sound_is_no_break(tmp_path, container):
    frames, _, loss = read(encode(tmp_path / "clip", container, "libx264", sound=5))
    assert (len(frames), loss) == (30, "")


@pytest.mark.parametrize(("container", "codec"), KINDS)
def test_a_truncated_video_is_reported(tmp_path, container, codec):
    path = encode(tmp_path / "clip", container, codec)
    os.truncate(path, int(0.9 * path.stat().st_size))
    frames, _, loss = read(path)
    assert frames[:5] == [*range(5)]
    assert loss.startswith(f"breaks off after {len(frames)} ")


@pytest.mark.parametrize(("container", "codec"), [KINDS[0], KINDS[1], KINDS[4]])
@pytest.mark.parametrize("lost", [1, 3, 12])
def test_a_lost_frame_costs_one_frame(tmp_path, container, codec, lost):
    path = encode(tmp_path / "clip", container, codec)
    with av.open(str(path)) as file:
        start, size = [(packet.pos, packet.size) for packet in file.demux()][lost]
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\x7f" * size)
    frames, times, loss = read(path)
    assert (len(frames), times[-1]) == (29, pytest.approx(29 / 25))
    assert loss == "left out 1 of 30 frames, which are damaged"


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_recording_that_begins_between_key_frames_is_whole(tmp_path, codec):
    path = encode(tmp_path / "clip", "mpegts", codec, edit=lambda n, p: p if n > 3 else None)
    assert read(path)[::2] == ([*range(10, 30)], "")


def test_joined_recordings_go_on_in_time(tmp_path):
    path = encode(tmp_path / "clip", "mpegts", "libx264")
    path.write_bytes(2 * path.read_bytes())
    assert read(path)[1:] == (pytest.approx(np.arange(60) / 25), "")


def test_a_phones_rotation_is_applied(tmp_path):
    rgb = np.zeros((32, 48, 3), np.uint8)
    rgb[:16, :16] = 255
    with write_video(path := tmp_path / "a.mp4", 10, (48, 32)) as write:
        write(rgb)
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    path.write_bytes(data)
    with read_video(path) as video:
        assert np.array_equal(next(video.frames)[0] > 128, np.rot90(rgb, -1) > 128)


def test_a_thermal_video_keeps_its_contrast(tmp_path):
    counts = np.linspace(29_000, 30_000, 3072).astype(np.uint16).reshape(48, 64)
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 9)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 64, 48, "gray16le"
        file.mux(stream.encode(av.VideoFrame.from_ndarray(counts, "gray16le")) + stream.encode())
    with read_video(path) as video:
        assert len(np.unique(next(video.frames)[0])) == 256


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("a.txt", "Some notes.\n" * 999),
        ("a.nfo", "\x1b[1mSome notes.\n" * 999),
        ("a.bin", "\0" * 4000),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n"),
        ("a.mp4", ""),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_text_and_playlists_are_no_videos(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    encode(Path("other.ts"), "mpegts", "libx264")
    Path(name).write_text(text)
    assert not is_video(Path(name))
    with pytest.raises(VfssError, match=f"{name}: not a video"):
        read(Path(name))


def test_a_missing_video_is_named(tmp_path):
    with pytest.raises(VfssError, match=r"no\.mp4: No such file"):
        read(tmp_path / "no.mp4")


def test_a_title_need_not_be_utf_8(tmp_path):
    path = encode(tmp_path / "clip", "avi", "mjpeg")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read(path)[0]) == 30


@pytest.mark.parametrize("name", ["a clip.mp4", "12:30 %d.mp4", os.fsdecode(b"caf\xe9.mp4")])
def test_a_video_survives_a_round_trip(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    colours = [(255, 0, 0), (100, 100, 100), (0, 0, 255)]
    with write_video(Path(name), 12.5, (49, 33)) as write:
        for colour in colours:
            write(np.full((33, 49, 3), colour, np.uint8))
    with read_video(Path(name)) as video:
        assert (video.fps, video.length) == (12.5, 3)
        found = np.array([frame[9, 9] for frame, _ in video.frames], int)
    assert found == pytest.approx(np.array(colours), abs=8)


def test_a_clock_that_jumps_by_decades_leaves_a_playable_video(tmp_path):
    with write_video(tmp_path / "a.mp4", 10, (64, 48)) as write:
        for index, seconds in enumerate([5, 1.7e9, 1.7e9, 3]):
            write(picture(index), seconds)
    assert read(tmp_path / "a.mp4") == ([0, 1, 2, 3], pytest.approx([0, 600, 600.1, 600.2]), "")


@settings(derandomize=True)
@given(st.lists(st.none() | st.integers(-99, 99), min_size=2))
def test_time_begins_at_zero_and_only_goes_forward(own_times):
    times = [*map(Timeline(0.5).advance, own_times)]
    assert (times[0], np.diff(times).min() > 0) == (0, True)
