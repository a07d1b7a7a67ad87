"""Point clouds to arrays and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

FORMATS = {
    PointField.INT8: np.dtype("i1"),
    PointField.UINT8: np.dtype("u1"),
    PointField.INT16: np.dtype("<i2"),
    PointField.UINT16: np.dtype("<u2"),
    PointField.INT32: np.dtype("<i4"),
    PointField.UINT32: np.dtype("<u4"),
    PointField.FLOAT32: np.dtype("<f4"),
    PointField.FLOAT64: np.dtype("<f8"),
}
_DATATYPES = {kind: datatype for datatype, kind in FORMATS.items()}


def points_to_cloud(
    points: NDArray[np.float32], header: Header, **fields: NDArray[Any]
) -> PointCloud2:
    """Wrap (count, 3) or (rows, columns, 3) `points`, with one value of each field for each."""
    kinds = dict.fromkeys("xyz", FORMATS[PointField.FLOAT32])
    kinds |= {name: values.dtype for name, values in fields.items()}
    layout = np.dtype(list(kinds.items()), align=True)
    places: Any = layout.fields
    height, width = points.shape[:2] if points.ndim == 3 else (1, len(points))
    message = PointCloud2(
        header=header,
        height=height,
        width=width,
        fields=[
            PointField(name=name, offset=places[name][1], datatype=_DATATYPES[kind], count=1)
            for name, kind in kinds.items()
        ],
        point_step=layout.itemsize,
        row_step=width * layout.itemsize,
        is_dense=False,
    )
    data = message.data  # Filled in place: a copy of megabytes would hold the interpreter's lock.
    data.append(0)
    data *= height * message.row_step
    records = np.frombuffer(data, layout)
    records.getfield("V12")[:] = np.ascontiguousarray(points, "<f4").reshape(-1).view("V12")
    for name, values in fields.items():
        records[name] = values.reshape(-1)
    return message


def cloud_to_array(message: PointCloud2) -> NDArray[np.void]:
    """Return the (height, width) points of one of our clouds, as records with its fields."""
    layout: Any = {
        "names": [field.name for field in message.fields],
        "formats": [FORMATS[field.datatype] for field in message.fields],
        "offsets": [field.offset for field in message.fields],
        "itemsize": message.point_step,
    }
    return np.ndarray((message.height, message.width), layout, message.data)
