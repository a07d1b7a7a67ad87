"""TF without ROS: the same look-ups for a node and for a bag."""

import bisect
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.errors import VfssError

Pose = NDArray[np.floating[Any]]
"""A 4x4 matrix that takes points from one frame to another."""
_Sample = tuple[float, str, tuple[float, ...]]
"""A stamp, the parent frame, and the translation with the quaternion."""


class LateTransformError(VfssError):
    """The frames are connected, but the transform for this time has yet to come."""


@dataclass
class _Link:
    """What ties a frame to its parent, in the order of the stamps."""

    static: bool
    samples: list[_Sample] = field(default_factory=list)

    def at(self, stamp: float | None, frame: str) -> Pose:
        """Interpolate as tf2 does: along a straight line, and the shortest turn."""
        if self.static or stamp is None:
            return _to_matrix(self.samples[-1][2])
        first, last = self.samples[0][0], self.samples[-1][0]
        if not first <= stamp <= last:
            raise (LateTransformError if stamp > last else VfssError)(
                f"TF has {frame!r} from {first:.3f} to {last:.3f} s, but not at {stamp:.3f}"
            )
        index = bisect.bisect_left(self.samples, stamp, key=_stamp)
        (start, parent, before), (end, next_parent, after) = (
            self.samples[max(index - 1, 0)],
            self.samples[index],
        )
        if stamp == end or parent != next_parent:
            return _to_matrix(after if stamp == end else before)
        share = (stamp - start) / (end - start)
        old, new = Rotation.from_quat(before[3:]), Rotation.from_quat(after[3:])
        turn = old * Rotation.from_rotvec(share * (old.inv() * new).as_rotvec())
        place = np.add(before[:3], share * np.subtract(after[:3], before[:3]))
        return _to_matrix((*place, *turn.as_quat()))

    def parent(self, stamp: float | None) -> str:
        """Return the parent at `stamp`, or as near to that as is known."""
        index = 0 if stamp is None else max(bisect.bisect_right(self.samples, stamp, key=_stamp), 1)
        return self.samples[index - 1][1]


class TransformTree:
    """Keeps `history` seconds of each moving frame. Any thread may add and look up."""

    def __init__(self, history: float = 10.0) -> None:
        self._history = history
        self._links: dict[str, _Link] = {}
        self._lock = threading.Lock()

    def add(self, transforms: Iterable[Any], *, static: bool) -> None:
        """Take `TransformStamped` messages of rclpy or rosbags. Unsound ones are left out."""
        with self._lock:
            for each in transforms:
                t, q = each.transform.translation, each.transform.rotation
                values = t.x, t.y, t.z, q.x, q.y, q.z, q.w
                parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
                is_unit = abs(q.x**2 + q.y**2 + q.z**2 + q.w**2 - 1) < 0.01
                if is_unit and np.isfinite(values).all() and "" != parent != child != "":
                    sample = stamp_to_seconds(each.header.stamp), parent, values
                    self._insert(child, sample, static=static)

    def forget_motion(self) -> None:
        """Keep only what is static, as when a bag begins again."""
        with self._lock:
            self._links = {frame: link for frame, link in self._links.items() if link.static}

    def connects(self, first: str, second: str) -> bool:
        """Tell whether the newest transforms tie two frames together."""
        with self._lock:
            return self._ancestry(first, None)[-1] == self._ancestry(second, None)[-1]

    def look_up(self, target: str, source: str, stamp: float | None = None) -> Pose:
        """Return the pose of `source` in `target`. With no `stamp`, each link is at its newest."""
        with self._lock:
            up, down = (self._ancestry(frame, stamp) for frame in (source, target))
            if up[-1] != down[-1]:
                raise VfssError(f"TF does not connect {source!r} to {target!r}")
            poses = [np.eye(4), np.eye(4)]
            for side, (own, other) in enumerate(((up, down), (down, up))):
                for frame in (frame for frame in own if frame not in other):
                    poses[side] = self._links[frame].at(stamp, frame) @ poses[side]
        return np.asarray(np.linalg.inv(poses[1]) @ poses[0], np.float64)

    def _insert(self, child: str, sample: _Sample, *, static: bool) -> None:
        link = self._links.get(child)
        if not link or static or link.static or sample[0] < link.samples[-1][0] - self._history:
            link = self._links[child] = _Link(static)
        samples = link.samples
        start = bisect.bisect_left(samples, sample[0], key=_stamp)
        samples[start : bisect.bisect_right(samples, sample[0], key=_stamp)] = [sample]
        del samples[: bisect.bisect_left(samples, samples[-1][0] - self._history, key=_stamp)]

    def _ancestry(self, frame: str, stamp: float | None) -> list[str]:
        """Return `frame` and its parents, up to the root or to where they would go round."""
        frames = [frame.lstrip("/")]
        while (link := self._links.get(frames[-1])) and link.parent(stamp) not in frames:
            frames.append(link.parent(stamp))
        return frames


def transform_points(pose: Pose, points: NDArray[Any]) -> NDArray[np.float32]:
    """Return `(..., 3)` points in the frame that `pose` leads to."""
    matrix = pose.astype(np.float32)
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3], np.float32)


def _stamp(sample: _Sample) -> float:
    return sample[0]


def _to_matrix(values: tuple[float, ...]) -> Pose:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(values[3:]).as_matrix(), values[:3]
    return pose
