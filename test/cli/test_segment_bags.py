import json
import re
import resource
from pathlib import Path

import cv2
import numpy as np
import pytest
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from vfss_ros.decoding import image_to_array
from vfss_ros.errors import VfssError
from vfss_ros.recordings.bags.reading import choose_topic
from vfss_ros.recordings.video_writer import write_video
from vfss_ros.recordings.videos import read_video

pytestmark = pytest.mark.usefixtures("channel_pipeline")

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
STAMPS = [(1_700_000_000, 999_999_999), (1_700_000_001, 7), (5, 0)]
RECORDED = [10**18 + 10**8 * index + 1 for index in range(3)]


def record(path, storage, kind=IMAGE, short=(), topics=("/camera/image",)):
    """Three frames, each of the next primary colour, the last one larger."""
    ros1 = storage.startswith("ros1")
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    make, raws = store.types, []
    for index, stamp in enumerate(STAMPS):
        bgr = np.zeros((32 + 16 * (index == 2), 48, 3), np.uint8)
        bgr[..., 2 - index] = 200
        time = make["builtin_interfaces/msg/Time"](*stamp)
        header = make["std_msgs/msg/Header"](*[index] * ros1, time, "lens")
        data = bgr.ravel()[: -1 if index in short else None]
        fields = (*bgr.shape[:2], "bgr8", 0, 144, data)
        fields = fields if kind == IMAGE else ("", cv2.imencode(".png", bgr)[1])
        serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
        raws.append(bytes(serialise(make[kind](header, *fields), kind)))
    if storage == "ros1 mcap":
        writer = McapWriter(path)
        writer.start("ros1")
        schema = writer.register_schema(kind.replace("/msg", ""), "ros1msg", b"")
        channel = writer.register_channel("/camera/image", "ros1", schema)
        for time, raw in zip(RECORDED, raws, strict=True):
            writer.add_message(channel, time, raw, time)
        return writer.finish()
    plugin = None if ros1 else rosbag2.StoragePlugin[storage.upper()]
    with (
        rosbag1.Writer(path)
        if ros1
        else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag
    ):
        for topic in topics:
            connection = bag.add_connection(topic, kind, typestore=store)
            for time, raw in zip(RECORDED, raws, strict=True):
                bag.write(connection, time, raw)
    return None


def replay(path):
    with AnyReader([Path(path)]) as bag:
        return [(c.topic, time, bag.deserialize(raw, c.msgtype)) for c, time, raw in bag.messages()]


@pytest.mark.parametrize("kind", [IMAGE, COMPRESSED])
@pytest.mark.parametrize(
    ("name", "storage", "result"),
    [
        ("día 1.BAG", "ros1", "día 1.masks.bag"),
        ("old.mcap", "ros1 mcap", "old.masks.bag"),
        ("run.2", "sqlite3", "run.2.masks"),
        ("run", "mcap", "run.masks"),
    ],
)
def test_a_bag_gives_masks_and_names_under_its_own_stamps(vfss, name, storage, result, kind):
    record(name, storage, kind)
    assert vfss("segment", name, "--out", "out")[0] == 0
    messages = replay(f"out/{result}")
    masks = [(time, message) for topic, time, message in messages if topic == "/vfss/mask"]
    assert [time for time, _ in masks] == RECORDED
    assert [(m.header.stamp.sec, m.header.stamp.nanosec) for _, m in masks] == STAMPS
    assert [np.unique(image_to_array(mask)).tolist() for _, mask in masks] == [[1], [2], [3]]
    assert [(m.height, m.header.frame_id) for _, m in masks[1:]] == [(32, "lens"), (48, "lens")]
    first = {topic: message for topic, time, message in messages if time == RECORDED[0]}
    assert [c.name for c in first["/vfss/classes"].classes] == ["red", "lime", "blue"]
    assert [c.class_id for c in first["/vfss/label_info"].class_map] == [1, 2, 3]
    with read_video(Path("out", result.partition(".masks")[0] + ".overlay.mp4")) as video:
        assert len(list(video.frames)) == 3


def test_a_folder_of_bags_can_take_its_own_results_again_and_again(vfss):
    record("a", "mcap")
    record("a.bag", "ros1")
    for _ in range(2):
        code, printed, _ = vfss("segment", ".", "--out", ".")
        assert (code, len(printed.splitlines())) == (0, 2)
    assert sorted(path.name for path in Path().glob("*.masks*")) == ["a-2.masks.bag", "a.masks"]


def test_a_bad_frame_is_left_out_and_fails_the_run(vfss):
    record("run", "sqlite3", short=[1])
    code, _, errors = vfss("segment", "run", "--out", "out")
    assert (code, "left out 1 of 3 frames: a 48x32 bgr8 image needs" in errors) == (1, True)
    assert json.loads(Path("out/run.json").read_text())["frames"] == 2


@pytest.mark.parametrize("keep", [0, 60])
@pytest.mark.parametrize(
    ("name", "storage"),
    [("cut.bag", "ros1"), ("cut.mcap", "ros1 mcap"), ("cut", "mcap"), ("cut", "sqlite3")],
)
def test_a_bag_with_no_whole_message_is_named_and_leaves_nothing(vfss, name, storage, keep):
    record(name, storage)
    file = next(Path(name).glob("cut*"), Path(name))
    file.write_bytes(file.read_bytes()[:keep])
    code, _, errors = vfss("segment", name, "--out", "out")
    assert (code, errors.count("\n")) == (1, 1)
    assert re.match(f"vfss: {name}: (cannot be read as a bag: |holds no whole message)", errors)
    assert not list(Path("out").iterdir())


def test_the_camera_is_found_among_depth_and_copies_or_the_candidates_are_listed():
    topics = {
        "/front/image": (IMAGE, 9),
        "/front/image/compressed": (COMPRESSED, 9),
        "/front/aligned_depth_to_color/image_raw": (IMAGE, 9),
        "/unplugged/image": (IMAGE, 0),
        "/tf": ("tf2_msgs/msg/TFMessage", 90),
    }
    assert choose_topic(topics, "") == "/front/image"
    topics["/rear/image"] = IMAGE, 4
    assert choose_topic(topics, "rear/image") == "/rear/image"
    with pytest.raises(VfssError, match=r"--topic: .*/front/image \(9 frames\).*/rear/image \(4"):
        choose_topic(topics, "")
    with pytest.raises(VfssError, match="has no images on /tf"):
        choose_topic(topics, "/tf")


@pytest.mark.parametrize("topic", ["classes", "label_info", "mask"])
def test_ros_itself_reads_what_is_written(vfss, topic):
    from ament_index_python import get_package_share_path
    from rclpy.serialization import deserialize_message

    from vfss_ros.ros.outputs.camera import TOPICS

    record("run", "mcap")
    vfss("segment", "run", "--out", "out")
    kind = TOPICS[topic][0]
    with rosbag2.Reader("out/run.masks") as bag:
        connection, _, raw = next(bag.messages(bag.topics[f"/vfss/{topic}"].connections))
    message = deserialize_message(bytes(raw), kind)
    assert message.header.frame_id == "lens"
    package, _, name = connection.msgtype.split("/")
    built = json.loads((get_package_share_path(package) / "msg" / f"{name}.json").read_text())
    assert connection.digest == built["type_hashes"][0]["hash_string"]


def test_the_readmes_command_takes_a_photo_a_video_and_a_bag_at_once(vfss):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    arguments = re.search(r"^vfss (segment .*)", readme, re.MULTILINE)[1].split()
    _, photo, video, bag, _, out = arguments
    cv2.imwrite(photo, picture := np.zeros((32, 48, 3), np.uint8))
    with write_video(Path(video), 10, (48, 32)) as write:
        write(picture)
    record(bag, "mcap")
    assert vfss(*arguments)[0] == 0
    stems = {Path(name).stem for name in (photo, video, bag)}
    assert {path.stem for path in Path(out).glob("*.json")} == stems


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_each_topic_keeps_its_own_result_also_one_in_the_first_format(vfss):
    record("run", "mcap", topics=["/front", "/rear"])
    Path("out/run.masks").mkdir(parents=True)
    Path("out/run.masks/run.masks.mcap").write_text("masks")
    facts = {"topic": "/front", "frames": 3, "bad_frames": 0, "fps": 15.0, "classes": []}
    first = {"generator": "vfss segment", "source": str(Path("run").resolve()), **facts}
    Path("out/run.json").write_text(json.dumps(first))
    before = contents("out")
    assert vfss("segment", "run", "--out", "out", "--topic", "/rear")[0] == 0
    assert before.items() < contents("out").items()
    for topic in ("front", "rear"):
        assert vfss("segment", "run", "--out", "out", "--topic", topic)[0] == 0
    topics = {
        path.stem: json.loads(path.read_text())["topic"] for path in Path().glob("out/*.json")
    }
    assert topics == {"run": "/front", "run-2": "/rear"}
    assert len(replay("out/run.masks")) == len(replay("out/run-2.masks")) == 8


def test_signs_of_a_url_may_be_in_a_bags_name(vfss):
    record("run", "sqlite3")
    Path("run").rename("a#1?%41")
    assert vfss("segment", "a#1?%41", "--out", "out")[0] == 0
    assert len(replay(Path("out/a#1?%41.masks").rename("masks"))) == 8


@pytest.mark.parametrize("name", ["ros1.bag", "mcap", "sqlite3", "video.mp4", "photo.png"])
def test_a_result_that_does_not_fit_is_an_error_and_costs_nothing_else(vfss, name):
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 1), np.uint8).repeat(3, 2)
    if name == "photo.png":
        cv2.imwrite(name, noise)
    elif name == "video.mp4":
        with write_video(Path(name), 10, (128, 96)) as write:
            for shift in range(12):
                write(np.roll(noise, 999 * shift))
    else:
        record(name, Path(name).stem)
    cv2.imwrite("small.png", noise[:8, :8])
    vfss("segment", name, "small.png", "--out", "out")
    before, usual = contents("out"), resource.getrlimit(resource.RLIMIT_FSIZE)
    largest = max(len(content or "") for content in before.values())
    for limit in (1000, largest // 2, largest - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
        try:
            code, printed, error = vfss("segment", name, "small.png", "--out", "out")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert (code, printed.startswith("small.png -> ")) == (1, True)
        assert re.fullmatch(f"vfss: {name}: no result was written to out: .+\n", error)
        assert contents("out") == before
