"""The services of one real node, while frames flow."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from rcl_interfaces.srv import GetParameters
from skimage.data import chelsea
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from vfss_ros.srv import EditNames, Locate, Segment, VocabularyFile

from vfss_ros.decoding import image_to_array
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.images import array_to_image, rgb_to_jpeg
from vfss_ros.ros.services.table import SERVICES
from vfss_ros.vocabulary.store import load_vocabulary


@pytest.fixture(scope="module")
def shared_node(remote_node):
    with remote_node() as remote:
        remote.wait_for_status("")
        yield remote


@pytest.fixture(autouse=True)
def _reset_afterwards(vfss):
    yield
    assert vfss.call(Trigger, "reset").success


def classes(listener):
    latest = listener.latest.get("classes")
    return {found.name: found for found in latest.classes} if latest else {}


def active(listener):
    return {name for name, found in classes(listener).items() if found.active}


def test_with_no_camera_a_question_is_refused_by_its_topic(vfss):
    answer = vfss.call(Locate, "locate", phrase="door")
    assert (answer.success, answer.message) == (False, f"no frames on {vfss.camera}")


def test_a_question_wakes_an_idle_node_and_gets_regions_or_not_in_view(vfss, frame):
    vfss.play(frame)
    answer = vfss.call(Locate, "locate", phrase="A motorbike")
    assert (answer.success, answer.found, answer.header.frame_id) == (True, True, "lens")
    assert answer.regions[0].name == "a motorbike"
    answer = vfss.call(Locate, "locate", phrase="giraffe")
    assert (answer.success, answer.found, answer.message) == (True, False, "not in view")
    assert not answer.regions
    answer = vfss.call(Locate, "locate", phrase="the nearest motorcycles")
    assert answer.found
    assert "no depth" in answer.message
    answer = vfss.call(Locate, "locate", phrase="xqzt")
    assert (answer.success, "not understood" in answer.message) == (False, True)


def test_every_call_of_a_burst_is_answered(vfss, frame):
    vfss.play(frame)
    caller = vfss.client.create_client(Locate, f"{vfss.name}/locate", qos_profile=qos.REQUESTS)
    vfss.cleanups.callback(vfss.client.destroy_client, caller)
    vfss.wait(caller.service_is_ready, "the service")
    calls = [caller.call_async(Locate.Request(phrase="floor")) for _ in range(300)]
    vfss.wait(lambda: all(call.done() for call in calls), "every answer")
    assert all(call.result().found or "ask again" in call.result().message for call in calls)
    assert sum(call.result().found for call in calls) >= 256


@pytest.mark.parametrize(
    ("kind", "service", "fields", "cause"),
    [
        (Locate, "locate", {"phrase": " "}, "1 to 200 characters"),
        (Locate, "locate", {"phrase": "door", "camera": "rear"}, "got 'rear'"),
        (Segment, "segment", {}, "encoding|0x0"),
        (EditNames, "pin", {"names": ["x" * 201]}, "pins: .*1 to 200 characters"),
        (EditNames, "block", {"names": [*map(str, range(2000))]}, "blocks: .*at most 1023"),
        (VocabularyFile, "save_vocabulary", {"path": "/proc/ids"}, "cannot write .*/proc/ids"),
        (VocabularyFile, "load_vocabulary", {"path": "/no/such.json"}, "/no/such.json"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(vfss, kind, service, fields, cause):
    answer = vfss.call(kind, service, **fields)
    assert not answer.success
    assert re.search(cause, answer.message)


def test_a_list_may_be_typed_with_commas(vfss):
    assert vfss.set(pins="Cup, red box").successful
    assert list(vfss.call(EditNames, "pin", names=["dog"]).names) == ["cup", "red box", "dog"]


def test_the_manuals_service_calls_succeed(vfss, frame):
    root = Path(__file__).parents[2]
    manual = (root / "README.md").read_text() + (root / "docs/services.md").read_text()
    calls = re.findall(r'ros2 service call /vfss/(\w+) (\w+)/srv/(\w+)(?: "(.*)")?', manual)
    assert len(calls) == manual.count("ros2 service call") > 0
    vfss.play(frame)
    for service, package, name, request in calls:
        kind = SERVICES[service]
        assert (kind.__module__.partition(".")[0], kind.__name__) == (package, name)
        assert vfss.call(kind, service, **yaml.safe_load(request or "{}")).success


def test_pins_and_blocks_are_parameters_and_a_reset_clears_them(vfss, frame):
    listener = vfss.listen("mask", "classes")
    vfss.play(frame)
    vfss.wait(lambda: "motorcycle" in active(listener), "the motorcycle")
    first_id = classes(listener)["motorcycle"].id

    assert vfss.call(EditNames, "pin", names=["Giraffe", "motorcycle", "cup"]).success
    assert vfss.call(EditNames, "block", names=["motorcycle"]).names == ["motorcycle"]
    assert vfss.call(EditNames, "pin", names=["cup"], remove=True).names == ["giraffe"]
    values = vfss.call(GetParameters, "get_parameters", names=["pins", "blocks"]).values
    assert [value.string_array_value for value in values] == [["giraffe"], ["motorcycle"]]
    vfss.wait(lambda: active(listener) & {"giraffe", "motorcycle"} == {"giraffe"}, "both to act")
    vfss.wait(lambda: first_id not in image_to_array(listener.latest["mask"]), "it to vanish")

    assert vfss.call(Trigger, "reset").success
    vfss.wait(lambda: active(listener) & {"giraffe", "motorcycle"} == {"motorcycle"}, "its return")
    assert classes(listener)["motorcycle"].id == first_id


@pytest.mark.parametrize("field", ["image", "compressed"])
def test_an_image_in_a_request_is_labelled_with_the_published_ids(vfss, field):
    listener, header = vfss.listen("classes"), Header(frame_id="photo")
    images = {
        "image": array_to_image(chelsea(), "rgb8", header),
        "compressed": rgb_to_jpeg(chelsea(), header, quality=90),
    }
    answer = vfss.call(Segment, "segment", **{field: images[field]})
    mask, cat = image_to_array(answer.mask), answer.classes[0]
    assert (cat.name, mask.shape, answer.mask.header) == ("cat", (300, 451), header)
    assert np.mean(mask == cat.id) > 0.7
    vfss.wait(lambda: "cat" in classes(listener), "its name")
    assert classes(listener)["cat"].id == cat.id


def test_ids_outlast_a_restart(vfss, remote_node, frame, tmp_path):
    listener, file = vfss.listen("classes"), tmp_path / "ids.json"
    assert vfss.call(EditNames, "pin", names=["fire extinguisher"]).success
    vfss.play(frame)
    vfss.wait(lambda: "fire extinguisher" in classes(listener), "the pin")
    assert vfss.call(VocabularyFile, "save_vocabulary", path=str(file)).success
    saved = {known.name: known.id for known in load_vocabulary(file).classes}
    assert vfss.call(VocabularyFile, "load_vocabulary", path=str(file)).success

    with remote_node(f"vocabulary_file:={file}", "pins:=[anvil]") as restarted:
        listener = restarted.listen("classes")
        restarted.wait(lambda: classes(listener), "the names, before any frame")
        assert {name: found.id for name, found in classes(listener).items()} == saved
        assert restarted.call(EditNames, "pin").names == ["anvil", "fire extinguisher"]
        restarted.play(frame)
        restarted.wait(lambda: "anvil" in classes(listener), "a new name")
    assert load_vocabulary(file).classes[len(saved)].name == "anvil"


def test_by_default_ids_and_corrections_outlast_a_cleanup(vfss, frame, tmp_path):
    def restart():
        assert all(map(vfss.transit, ("deactivate", "cleanup")))
        assert vfss.set(vocabulary_file=str(tmp_path / "elsewhere.json")).successful
        assert vfss.set(pins=[""], blocks=[""]).successful  # as a new process would have them
        assert vfss.set(vocabulary_file="").successful
        assert all(map(vfss.transit, ("configure", "activate")))

    listener, player = vfss.listen("classes"), vfss.play(frame)
    assert vfss.call(EditNames, "block", names=["wall"]).success
    vfss.wait(lambda: "motorcycle" in active(listener), "the motorcycle")
    before = {name: found.id for name, found in classes(listener).items()}
    player.close()
    restart()
    assert vfss.call(EditNames, "block").names == ["wall"]
    listener, player = (
        vfss.listen("classes"),
        vfss.play(array_to_image(chelsea(), "rgb8", Header())),
    )
    vfss.wait(lambda: "cat" in active(listener), "the cat")
    assert before.items() <= {name: found.id for name, found in classes(listener).items()}.items()

    player.close()
    restart()
    (other := tmp_path / "other.json").write_text(
        '{"format": "vfss vocabulary", "version": 1, "classes": [{"id": 1, "name": "anvil"}]}'
    )
    assert vfss.call(VocabularyFile, "load_vocabulary", path=str(other)).success
    vfss.wait(lambda: list(classes(listener)) == ["anvil"], "ids loaded before the first frame")


def test_a_damaged_vocabulary_stops_the_start_and_stays_as_it_is(remote_node, tmp_path):
    (file := tmp_path / "ids.json").write_text('{"format": "vfss voc')
    with remote_node(f"vocabulary_file:={file}") as broken:
        assert broken.process.wait(90) == 1
    assert f"cannot read the vocabulary {file}" in broken.log.read_text()
    assert file.read_text() == '{"format": "vfss voc'
