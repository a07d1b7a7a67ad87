import math
from types import SimpleNamespace

import numpy as np

from vfss_ros.benchmark import naming, report
from vfss_ros.benchmark.agreement import same_name
from vfss_ros.benchmark.timing import camera
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import Tag, Vocabulary


def labelled(mask, *names):
    mask = np.array(mask, np.uint16)
    return Segmentation(mask, mask, Vocabulary().observe(map(Tag, names), 0.0, forget_after=0.0))


def test_pixels_agree_by_name_and_not_by_id():
    first, second = labelled([[1, 2, 0, 1]], "cat", "dog"), labelled([[2, 1, 0, 1]], "dog", "cat")
    assert same_name(first, second) == 0.75


def test_a_name_counts_only_on_the_thing(monkeypatch):
    def wait(name):
        stream = SimpleNamespace(
            process=lambda frame, _: labelled(1 + frame[..., 0], "cup", "cat"),
            status=SimpleNamespace(checked=lambda: None),
        )
        feed = camera([np.zeros((480, 640, 3), np.uint8)], paced=False)
        return naming.wait_for_name(stream, feed, name, np.uint8(1))

    monkeypatch.setattr(naming, "TIMEOUT", 0.05)
    assert wait("cat") < wait("cup") == math.inf


def test_a_miss_is_reported_as_one():
    figures = naming.summarise([("cat", 1.0), ("cup", math.inf), ("cat", 2.0)])
    assert report.tables({"naming": figures})[0].rows == [["naming", "2.00", "miss", "1", "3"]]


def test_ratios_need_both_cases_of_the_run():
    results = {
        "node-5-names": {"cpu_ms": 10},
        "node-250-names": {"cpu_ms": 11},
        "cli-5-names": {"error": "failed"},
        "cli-250-names": {"cpu_ms": 11},
        "python-640x480": {"cpu_ms": 20, "core_ms": 10},
        "peer-yoloe": {"cpu_ms": 50, "median_ms": 40},
    }
    assert report.ratios(results) == {
        "node-250-names cpu_ms / node-5-names cpu_ms": 1.1,
        "python-640x480 core_ms / peer-yoloe median_ms": 0.25,
        "python-640x480 cpu_ms / peer-yoloe cpu_ms": 0.4,
    }
