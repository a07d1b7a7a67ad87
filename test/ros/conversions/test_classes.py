import pytest
from builtin_interfaces.msg import Time
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.ros.conversions.classes import ClassConverter, seconds_to_stamp
from vfss_ros.vocabulary.registry import Tag, Vocabulary


@given(st.integers(-(2**31), 2**31 - 1), st.integers(0, 999_999))
def test_a_stamp_survives_to_the_microsecond(sec, microsec):
    stamp = Time(sec=sec, nanosec=1000 * microsec)
    assert seconds_to_stamp(stamp_to_seconds(stamp)) == stamp


def test_classes_carry_every_id_over_the_wire():
    vocabulary = Vocabulary().observe([Tag("dog", 0.5, "husky")], 1.5, forget_after=1)
    catalogue = ClassConverter()
    catalogue.update(vocabulary, Header(), 0.1)
    vocabulary = vocabulary.observe([Tag("café")], 9.0, forget_after=1)
    sent, label_info = catalogue.update(vocabulary, Header(), 0.1)
    assert [(c.class_id, c.class_name) for c in label_info.class_map] == [(1, "dog"), (2, "café")]
    received = deserialize_message(serialize_message(sent), type(sent))

    dog, cafe = received.classes
    assert received.revision == 2
    assert (dog.id, dog.name, dog.fine_name, dog.score) == (1, "dog", "husky", 0.5)
    assert (dog.active, dog.last_seen) == (False, Time(sec=1, nanosec=500_000_000))
    assert (cafe.id, cafe.name, cafe.active) == (2, "café", True)
    colour = [255 * level for level in (dog.color.r, dog.color.g, dog.color.b)]
    assert colour == pytest.approx(vocabulary.classes[0].colour, abs=0.01)
