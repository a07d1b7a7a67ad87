"""The ways to show images to the pipeline: as stills, as a stream, or live against the clock."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from vfss_ros.images.arrays import Image
from vfss_ros.pipeline import Pipeline, Stream
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import Vocabulary


@dataclass(frozen=True)
class Answer:
    """The mask that a frame is scored with.

    Attributes:
        segmentation: the mask.
        seconds: how long the pipeline took over this frame, or None if it was not timed.
        age: how many frames earlier the image of `segmentation` was taken.
    """

    segmentation: Segmentation
    seconds: float | None
    age: int = 0


def play_still(pipeline: Pipeline, image: Image, classes: Sequence[str] | None) -> Answer:
    """Segment one image on its own. None discovers names, and an empty list labels nothing."""
    if classes is not None and not classes:
        return Answer(Segmentation.blank((image.shape[1], image.shape[0]), Vocabulary()), None)
    start = time.monotonic()
    return Answer(pipeline.segment(image, classes=classes or ()), time.monotonic() - start)


def play_stream(stream: Stream, frames: Iterable[Image], fps: float) -> Iterator[Answer]:
    """Answer every frame, however long it takes."""
    for index, frame in enumerate(frames):
        yield _process(stream, frame, index / fps)


def play_live(stream: Stream, images: Iterable[Image], fps: float) -> list[Answer]:
    """Run as the node does: take the newest frame whenever free, and drop the others.

    The clock starts when the first frame has its mask. Each frame is scored with the newest mask
    that exists when the next frame arrives.
    """
    frames = list(images)  # Decoded now, as a camera would not take our time.
    newest, taken = _process(stream, frames[0], 0.0).segmentation, 0
    shown = [(newest, taken)]
    seconds: dict[int, float | None] = {}
    start = time.monotonic()
    while len(shown) < len(frames):
        time.sleep(max(0.0, start + (taken + 1) / fps - time.monotonic()))
        index = min(max(taken + 1, int((time.monotonic() - start) * fps)), len(frames) - 1)
        answer = _process(stream, frames[index], index / fps)
        current = max(index, int((time.monotonic() - start) * fps))
        shown += [(newest, taken)] * (current - len(shown))
        newest, taken, seconds[index] = answer.segmentation, index, answer.seconds
        if taken == len(frames) - 1:
            shown.append((newest, taken))
    return [
        Answer(segmentation, seconds.get(index), age=index - source)
        for index, (segmentation, source) in enumerate(shown[: len(frames)])
    ]


def _process(stream: Stream, frame: Image, stamp: float) -> Answer:
    """Time one frame, repeating it until a live stream has its first keyframe."""
    while True:
        start = time.monotonic()
        segmentation = stream.process(frame, stamp)
        stream.status.checked()
        if segmentation is not None:
            return Answer(segmentation, time.monotonic() - start)
        time.sleep(0.05)
