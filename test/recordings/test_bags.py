import os
import shutil
import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest
import zstandard
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from vfss_ros.errors import VfssError
from vfss_ros.recordings.bags.reading import read_bag
from vfss_ros.recordings.inputs import expand

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE = "foxglove_msgs/msg/CompressedVideo"
DEFINITIONS = {
    FFMPEG: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
    "uint8 flags\nbool is_bigendian\nuint8[] data",
    FOXGLOVE: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
}
STORE = get_typestore(Stores.EMPTY)
STORE.register(get_typestore(Stores.LATEST).fielddefs)
for kind, definition in DEFINITIONS.items():
    STORE.register(get_types_from_msg(definition, kind))


def pixels(index):
    return np.random.default_rng(index).integers(1, 256, 4608, np.uint8)


def header(index):
    stamp = STORE.types["builtin_interfaces/msg/Time"](index, 0)
    return STORE.types["std_msgs/msg/Header"](stamp, "lens")


def image(index):
    message = STORE.types[IMAGE](header(index), 32, 48, "rgb8", 0, 144, pixels(index))
    return bytes(STORE.serialize_cdr(message, IMAGE))


def record(path, storage, messages=None, kind=IMAGE, mode="NONE"):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image", kind, typestore=STORE)
        for time, data in enumerate(messages or map(image, range(12)), 1):
            writer.write(connection, time, data)
    return next(path.glob(f"{path.name}.*"))


def record_mcap(path, indices=range(12), **options):
    with path.open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")
        channel = writer.register_channel("/image", "cdr", writer.register_schema(IMAGE, "", b""))
        for index in indices:
            writer.add_message(channel, index, image(index), index)
        writer.finish()
    return path.read_bytes()


def read(path):
    """Return the numbers of the frames, which must be intact, and the loss."""
    folder = path if path.is_dir() else path.parent
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with read_bag(path) as bag:
        frames = {frame.header.stamp.sec: frame.image for frame in bag.frames()}
    assert all(np.array_equal(rgb.ravel(), pixels(index)) for index, rgb in frames.items())
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    return [*frames], bag.loss


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("mode", ["NONE", "FILE", "MESSAGE"])
@pytest.mark.parametrize("metadata", [None, "", "rosbag2_bagfile_inf", "reindexed"])
def test_a_bag_needs_no_metadata(tmp_path, storage, mode, metadata):
    file = record(bag := tmp_path / "run", storage, mode=mode)
    file.rename(bag / file.name.replace("run", "run_0"))
    text = (path := bag / "metadata.yaml").read_text()
    stale = text.replace("- run.", "- run/run_0.").replace("count: 12", "count: 0")
    path.unlink()
    if metadata is not None:
        path.write_text(stale if metadata == "reindexed" else metadata)
    assert expand(tmp_path) == ([bag], [])
    assert read(bag) == ([*range(12)], "")


def test_split_files_are_read_in_order_and_an_empty_one_is_named(tmp_path):
    for index in range(12):
        record_mcap(tmp_path / f"run_{index}.mcap", [index])
    (tmp_path / "run_11.mcap.zstd").write_bytes(zstandard.compress(b"half"))
    assert expand(tmp_path) == ([tmp_path], [])
    assert read(tmp_path) == ([*range(12)], "")
    (tmp_path / "run_12.mcap").touch()
    frames, loss = read(tmp_path)
    assert (frames, "run_12.mcap" in loss) == ([*range(12)], True)


def test_loose_files_are_bags_of_their_own(tmp_path):
    for name in (names := ["a_0.mcap", "b_0.mcap"]):
        record_mcap(tmp_path / name)
    assert expand(tmp_path) == ([tmp_path / name for name in names], [])


@pytest.mark.parametrize("zeros", [0, 9000])
@pytest.mark.parametrize("options", [{}, {"chunk_size": 10_000}, {"use_chunking": False}])
def test_an_mcap_file_that_is_cut_anywhere_gives_its_whole_frames(tmp_path, options, zeros):
    whole = record_mcap(path := tmp_path / "a.mcap", compression=CompressionType.NONE, **options)
    ends = [whole.index(image(index)) + len(image(index)) for index in range(12)]
    cuts = np.random.default_rng(0).integers(ends[0] + 512, ends[-1], 8)
    for cut in cuts - cuts % 512 if zeros else cuts:
        path.write_bytes(whole[:cut] + bytes(zeros))
        expected = [index for index, end in enumerate(ends) if end <= cut]
        assert read(path) == (expected, "a.mcap breaks off or is damaged")


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_bad_chunk_costs_only_its_own_frames(tmp_path, compression):
    whole = record_mcap(path := tmp_path / "a.mcap", compression=compression, chunk_size=1)
    middle = whole.index(pixels(5)[99:120].tobytes())
    path.write_bytes(whole[:middle] + bytes(9) + whole[middle + 9 :])
    assert read(path) == ([0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11], "a.mcap breaks off or is damaged")
    path.write_bytes(whole[:middle])
    assert read(path)[0] == [0, 1, 2, 3, 4]


def test_frames_in_the_write_ahead_log_are_read(tmp_path):
    file = record(tmp_path / "live", "sqlite3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for index in range(12, 15):
            database.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", (99, image(index)))
        shutil.copytree(file.parent, bag := tmp_path / "crashed" / "run")
    assert expand(bag) == ([bag], [])
    assert read(bag) == ([*range(15)], "")


@pytest.mark.parametrize("kept", [9, 10, 11])
def test_a_sqlite_file_that_is_cut_gives_its_whole_frames(tmp_path, kept):
    shorter = record(tmp_path / "short", "sqlite3", [*map(image, range(kept))])
    file = record(tmp_path / "run", "sqlite3")
    os.truncate(file, shorter.stat().st_size + 100)
    assert read(file.parent) == ([*range(kept)], "run.db3 breaks off or is damaged")


def test_a_ros_1_bag_without_its_index_gives_its_whole_frames(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(path := tmp_path / "a.bag.active") as writer:
        writer.chunk_threshold = 12_000
        connection = writer.add_connection("/image", IMAGE, typestore=store)
        for index in range(12):
            first = store.types["std_msgs/msg/Header"](0, header(index).stamp, "lens")
            message = store.types[IMAGE](first, 32, 48, "rgb8", 0, 144, pixels(index))
            writer.write(connection, index, store.serialize_ros1(message, IMAGE))
    os.truncate(path, path.read_bytes().index(pixels(8).tobytes()) + 99)
    assert read(path) == ([*range(8)], "a.bag.active breaks off or is damaged")


def packets(kind, encoder, label):
    """Twenty frames, as bright as they are late, with B-frames and a key frame every ten."""
    codec = av.CodecContext.create(encoder, "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 48, "yuv420p", 1
    codec.options = {
        "x264-params": "keyint=10:scenecut=0",
        "x265-params": "keyint=10:scenecut=0:open-gop=0:log-level=none",
    }
    encoded = []
    for index in range(20):
        frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 10 * index, np.uint8))
        frame.pts = index
        encoded += codec.encode(frame)
    for packet in encoded + codec.encode():
        first, data = header(packet.pts), np.frombuffer(bytes(packet), np.uint8)
        fields = {
            COMPRESSED: (first, label, data),
            FFMPEG: (first, 64, 48, label, packet.pts, packet.is_keyframe, False, data),
            FOXGLOVE: (first.stamp, "lens", data, label),
        }
        yield bytes(STORE.serialize_cdr(STORE.types[kind](*fields[kind]), kind))


@pytest.mark.parametrize(("missed", "first"), [(0, 0), (3, 10)])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("kind", "encoder", "label"),
    [
        (COMPRESSED, "libx264", "h264"),
        (COMPRESSED, "libx265", "H265"),
        (FFMPEG, "libx264", "libx264"),
        (FFMPEG, "libx265", "hevc;yuv420p;bgr8;bgr8"),
        (FOXGLOVE, "libx264", "h264"),
        (FOXGLOVE, "libx265", "h265"),
    ],
)
def test_video_gives_each_frame_from_the_first_key_frame_under_its_own_stamp(
    tmp_path, storage, kind, encoder, label, missed, first
):
    file = record(tmp_path / "run", storage, [*packets(kind, encoder, label)][missed:], kind)
    if storage == "sqlite3":
        with closing(sqlite3.connect(file)) as database:
            database.execute("DROP TABLE message_definitions")  # as on Humble
    with read_bag(file.parent) as bag:
        found = [(h.stamp.sec, round(rgb.mean() / 10), h.frame_id) for rgb, h, _ in bag.frames()]
    assert (found, bag.loss) == ([(index, index, "lens") for index in range(first, 20)], "")


@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
def test_a_dropped_packet_costs_one_frame(tmp_path, encoder):
    messages = [*packets(COMPRESSED, encoder, encoder)]
    record(tmp_path / "run", "mcap", messages[:11] + messages[12:], COMPRESSED)
    with read_bag(tmp_path / "run") as bag:
        assert len([*bag.frames()]) == 19


def test_video_without_a_key_frame_says_so(tmp_path):
    record(tmp_path / "run", "mcap", [*packets(FOXGLOVE, "libx264", "h264")][1:9], FOXGLOVE)
    with read_bag(tmp_path / "run") as bag, pytest.raises(VfssError, match="has no key frame"):
        next(bag.frames())
