"""The threads between the cameras and the outputs, for as long as the node is active."""

from functools import partial

from rclpy.node import Node

from vfss_ros.errors import VfssError, explain
from vfss_ros.result import Segmentation
from vfss_ros.ros.camera_handler import CameraHandler
from vfss_ros.ros.inputs.frame import Frame
from vfss_ros.ros.inputs.transforms import TransformListener
from vfss_ros.ros.meters import STEADY, FailureCounter
from vfss_ros.ros.outputs.diagnostics import Health
from vfss_ros.ros.resources import NodeResources
from vfss_ros.streaming.worker import Worker
from vfss_ros.vocabulary.registry import MAX_ID

NICENESS = 6  # Of work that skips frames, so that masks need not. It gets a quarter of a share.
UPDATE_PERIOD = 0.2  # seconds between looks at who publishes and who subscribes


class Dispatcher:
    """Segments the newest frame of every camera that has one, in rounds, so that none is left out.

    The executor only hands frames over. One thread segments them, one draws overlays, one waits
    for depth and one for odometry, so that no slow model, viewer or sensor holds anything else up.
    """

    def __init__(self, node: Node, resources: NodeResources) -> None:
        self._node, self._resources = node, resources
        self._failures = FailureCounter("segmentation failed", node)
        self._tagger_failures = FailureCounter("tagging failed, so the old names stay", node)
        self._storage_failures = FailureCounter("new names get no id", node)
        self._earlier_tagger_failures = resources.stream.status.keyframe_errors
        start = partial(Worker, on_error=lambda error: self._failures.report(explain(error)))
        self._masks, self._overlays, self._geometry, self._grid = self._workers = [
            start("masks"),
            *(start(name, niceness=NICENESS) for name in ("overlays", "geometry", "grid")),
        ]
        on_frame = partial(self._masks.offer, self._segment)
        self._tf = TransformListener(node)
        self._cameras = {
            name: CameraHandler(node, name, resources, self._tf, on_frame)
            for name in resources.outputs
        }
        self._timer = node.create_timer(UPDATE_PERIOD, self._update_subscriptions, clock=STEADY)

    def camera(self, name: str) -> CameraHandler:
        """Return the camera called `name`, which may be "" if there is only one."""
        if not name and len(self._cameras) == 1:
            return next(iter(self._cameras.values()))
        if name not in self._cameras:
            raise VfssError(f"camera must be one of {list(self._cameras)}, got {name[:40]!r}")
        return self._cameras[name]

    def close(self) -> None:
        """Stop. Nothing is published once this returns."""
        self._node.destroy_timer(self._timer)
        for worker in self._workers:
            worker.close()
        self._resources.stream.cancel()
        for camera in self._cameras.values():
            camera.close()
        self._tf.close()

    def reset(self) -> None:
        """Forget each camera's floor and grid."""
        for camera in self._cameras.values():
            camera.reset()

    def check(self) -> Health:
        """Log new problems, and sum up how things are."""
        status, names = self._resources.stream.status, self._resources.classes
        counted = self._earlier_tagger_failures + self._tagger_failures.total
        if status.keyframe_errors > counted:
            self._tagger_failures.report(status.last_error, status.keyframe_errors - counted)
        if status.storage_error:
            self._storage_failures.report(status.storage_error)
        cameras = self._cameras.values()
        problems = [problem for camera in cameras for problem in camera.problems()]
        for name, trouble in status.troubles.items():
            if trouble and self._cameras[name].receives_frames():
                problems.append(_describe(trouble, f"the camera{name and f' {name}'}"))
        if len(names.vocabulary.classes) == MAX_ID:
            problems.append(f"all {MAX_ID} ids are given out, so new names are passed over")
        return Health(
            state="segmenting" if any(c.wanted() for c in cameras) else "idle: no subscriber",
            errors=(self._failures.problem(), self._storage_failures.problem()),
            warnings=(*problems, self._tagger_failures.problem(), status.limit_reached),
            values={
                "profile": status.profile,
                "device": status.device,
                **{key: value for camera in cameras for key, value in camera.figures().items()},
                "failures": self._failures.total,
                "keyframes": status.keyframes,
                "keyframe_errors": status.keyframe_errors,
                "names": len(names.vocabulary.classes),
                "active_names": len(names.vocabulary.active),
                **{f"{stage}_ms": round(1000 * s, 1) for stage, s in status.stage_seconds.items()},
            },
        )

    def _update_subscriptions(self) -> None:
        for camera in self._cameras.values():
            camera.update()
        self._tf.update(wanted=any(camera.wanted() for camera in self._cameras.values()))

    def _segment(self) -> None:
        frames = {name: frame for name, each in self._cameras.items() if (frame := each.take())}
        batch = {name: (frame.image, frame.stamp) for name, frame in frames.items()}
        self._resources.stream.submit(batch, partial(self._publish, frames))

    def _publish(self, frames: dict[str, Frame], name: str, result: Segmentation) -> None:
        camera, frame = self._cameras[name], frames[name]
        camera.publish_labels(frame, result)
        if camera.outputs.wants_overlay():
            self._overlays.offer(partial(camera.publish_overlay, frame, result), name)
        if camera.outputs.wants_geometry():
            self._geometry.offer(partial(self._publish_geometry, camera, frame, result), name)

    def _publish_geometry(self, camera: CameraHandler, frame: Frame, result: Segmentation) -> None:
        if update_grid := camera.publish_geometry(frame, result):
            self._grid.offer(update_grid, camera.name)


def _describe(trouble: str, camera: str) -> str:
    if trouble == "outdated":
        return f"keyframes are late, so the labels of {camera} are outdated and no ground is free"
    return f"{camera} is {trouble}"
