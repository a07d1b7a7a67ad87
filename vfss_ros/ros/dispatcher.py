"""The threads between the cameras and the outputs, for as long as the node is active."""

from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from vfss_ros.errors import VfssError, explain
from vfss_ros.result import Segmentation
from vfss_ros.ros.channel import Channel
from vfss_ros.ros.diagnostics import Health
from vfss_ros.ros.faults import Faults
from vfss_ros.ros.frame import Frame
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.transforms import TransformListener
from vfss_ros.streaming.worker import Worker
from vfss_ros.vocabulary.registry import MAX_ID

NICENESS = 6  # Of work that skips frames, so that masks need not. It gets a quarter of a share.
FOLLOW_PERIOD = 0.2  # seconds between looks at who publishes and who subscribes


class Dispatcher:
    """Segments the newest frame of every camera that has one, in rounds, so that none starves.

    The executor only hands frames over. One thread segments them, one draws overlays, one waits
    for depth and one for odometry, so that no slow model, viewer or sensor holds anything else up.
    """

    def __init__(self, node: Node, loaded: Loaded) -> None:
        self._node, self._loaded = node, loaded
        log = node.get_logger()
        self._failures = Faults("segmentation failed", log.error)
        self._tagger_failures = Faults("tagging failed, so the old names stay", log.error)
        self._storage_failures = Faults("new names get no id", log.error)
        self._earlier_tagger_failures = loaded.stream.status.keyframe_errors
        start = partial(Worker, on_error=lambda error: self._failures.report(explain(error)))
        self._segmenter, self._painter, self._surveyor, self._gridder = self._workers = [
            start("segmenter"),
            *(start(name, niceness=NICENESS) for name in ("painter", "surveyor", "grid")),
        ]
        on_frame = partial(self._segmenter.offer, self._segment)
        self._tf = TransformListener(node)
        self._channels = {
            name: Channel(node, name, loaded, self._tf, on_frame) for name in loaded.outputs
        }
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(FOLLOW_PERIOD, self._follow, clock=steady)

    def channel(self, camera: str) -> Channel:
        """Return the channel of `camera`, which may be "" if there is only one."""
        if not camera and len(self._channels) == 1:
            return next(iter(self._channels.values()))
        if camera not in self._channels:
            raise VfssError(f"camera must be one of {list(self._channels)}, got {camera[:40]!r}")
        return self._channels[camera]

    def close(self) -> None:
        """Stop. Nothing is published once this returns."""
        self._node.destroy_timer(self._timer)
        for worker in self._workers:
            worker.close()
        for channel in self._channels.values():
            channel.close()
        self._tf.close()

    def reset(self) -> None:
        """Forget each camera's floor and grid."""
        for channel in self._channels.values():
            channel.reset()

    def check(self) -> Health:
        """Log new problems, and sum up how things are."""
        status, names = self._loaded.stream.status, self._loaded.names
        counted = self._earlier_tagger_failures + self._tagger_failures.total
        if status.keyframe_errors > counted:
            self._tagger_failures.report(status.last_error, status.keyframe_errors - counted)
        if status.storage_error:
            self._storage_failures.report(status.storage_error)
        channels = self._channels.values()
        problems = [problem for channel in channels for problem in channel.problems()]
        for name, trouble in status.troubles.items():
            if trouble and self._channels[name].flows():
                problems.append(_describe(trouble, f"the camera{name and f' {name}'}"))
        if len(names.vocabulary.classes) == MAX_ID:
            problems.append(f"all {MAX_ID} ids are given out, so new names are passed over")
        return Health(
            state="segmenting" if any(c.wanted() for c in channels) else "idle: no subscriber",
            errors=(self._failures.problem(), self._storage_failures.problem()),
            warnings=(*problems, self._tagger_failures.problem(), status.limit_reached),
            values={
                "profile": status.profile,
                "device": status.device,
                **{key: value for channel in channels for key, value in channel.figures().items()},
                "failures": self._failures.total,
                "keyframes": status.keyframes,
                "keyframe_errors": status.keyframe_errors,
                "names": len(names.vocabulary.classes),
                "active_names": len(names.vocabulary.active),
                **{f"{stage}_ms": round(1000 * s, 1) for stage, s in status.stage_seconds.items()},
            },
        )

    def _follow(self) -> None:
        for channel in self._channels.values():
            channel.follow()
        self._tf.follow(wanted=any(channel.wanted() for channel in self._channels.values()))

    def _segment(self) -> None:
        frames = {name: frame for name, each in self._channels.items() if (frame := each.take())}
        batch = {name: (frame.image, frame.stamp) for name, frame in frames.items()}
        retries = {
            name: partial(self._channels[name].retry, frame)
            for name, frame in frames.items()
            if not frame.retried
        }
        for name, result in self._loaded.stream.process_batch(batch, retries).items():
            if result is not None:
                channel, frame = self._channels[name], frames[name]
                channel.publish_labels(frame, result)
                if channel.outputs.wants_overlay():
                    self._painter.offer(partial(channel.publish_overlay, frame, result), name)
                if channel.outputs.wants_geometry():
                    self._surveyor.offer(partial(self._survey, channel, frame, result), name)

    def _survey(self, channel: Channel, frame: Frame, result: Segmentation) -> None:
        if update_grid := channel.publish_geometry(frame, result):
            self._gridder.offer(update_grid, channel.name)


def _describe(trouble: str, camera: str) -> str:
    if trouble == "outdated":
        return f"keyframes are late, so the labels of {camera} are outdated and no ground is free"
    return f"{camera} is {trouble}"
