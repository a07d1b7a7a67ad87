import struct

import numpy as np
from sensor_msgs.msg import PointField
from std_msgs.msg import Header

from vfss_ros.ros.conversions.clouds import cloud_to_array, points_to_cloud


def test_an_organised_cloud_holds_aligned_records_in_pixel_order():
    points = np.arange(36, dtype=np.float32).reshape(2, 6, 3)[:, ::2]
    small, large = np.arange(6, dtype="u1").reshape(2, 3), np.full((2, 3), 65534, "u2")
    cloud = points_to_cloud(points, Header(frame_id="lens"), small=small, large=large)
    assert (cloud.height, cloud.width, cloud.point_step, cloud.row_step) == (2, 3, 16, 48)
    assert [(f.name, f.offset, f.datatype, f.count) for f in cloud.fields[2:]] == [
        ("z", 8, PointField.FLOAT32, 1),
        ("small", 12, PointField.UINT8, 1),
        ("large", 14, PointField.UINT16, 1),
    ]
    expected = [(6 * i, 6 * i + 1, 6 * i + 2, i, 65534) for i in range(6)]
    assert list(struct.iter_unpack("<fffBxH", cloud.data)) == expected
    assert cloud_to_array(cloud).ravel().tolist() == expected


def test_a_list_of_points_is_one_row_even_when_empty():
    for count in (0, 5):
        cloud = points_to_cloud(np.ones((count, 3), np.float32), Header())
        assert (cloud.height, cloud.width, len(cloud.data)) == (1, count, 12 * count)
        assert cloud_to_array(cloud).shape == (1, count)
