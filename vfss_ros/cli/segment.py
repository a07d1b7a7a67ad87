"""Name and segment photos, folders, videos and bags.

A photo gives STEM.png (16-bit ids), STEM.json (their names) and STEM.overlay.jpg. A video or a bag
gives STEM.masks (a folder of images, or a bag), STEM.json and STEM.overlay.mp4.
"""

import argparse
import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from tqdm import tqdm

from vfss_ros.cli.options import add_settings, read_settings
from vfss_ros.cli.output import print_error, print_line, write_json
from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.files import scratch
from vfss_ros.images.arrays import Image as RgbImage
from vfss_ros.overlay import OverlayPainter, draw_overlay
from vfss_ros.pipeline import Pipeline
from vfss_ros.recordings.bags.layout import is_bag
from vfss_ros.recordings.bags.reading import read_bag
from vfss_ros.recordings.bags.writing import write_bag
from vfss_ros.recordings.inputs import expand, is_meant_as_video
from vfss_ros.recordings.photos import count_pages, read_image, read_pages
from vfss_ros.recordings.results import GENERATOR, Results, draft_stem, origin_of
from vfss_ros.recordings.video_writer import write_video
from vfss_ros.recordings.videos import read_video
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import NamedClass

USUAL_FPS = 10.0  # of frames that have no times, or only one


class Result(NamedTuple):
    """The classes in the masks, further entries for the JSON, and what was lost of the input."""

    classes: Sequence[NamedClass]
    facts: dict[str, Any]
    loss: str = ""


class _SetupError(VfssError):
    """The models or the settings are at fault, so no other input would fare better."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="A photo, video, bag or folder.")
    add("--out", type=Path, required=True, metavar="DIR", help="Where results go.")
    add("--topic", default="", help="The images of a bag. Default: its only camera.")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    """Segment every input. One that fails is reported, and the rest go on."""
    pipeline = Pipeline(read_settings(args))
    args.out.mkdir(parents=True, exist_ok=True)
    sources = {os.path.realpath(path): path for given in args.inputs for path in _expand(given)}
    results, failed = Results(args.out, sources), False
    for source, path in tqdm(sources.items(), unit="file", disable=None):
        stem = Path(source).name if path.is_dir() else path.stem
        try:
            with scratch(args.out) as stage:
                draft = stage / draft_stem(stem)
                classes, facts, fault = _segment(pipeline, path, draft, args.topic)
                entries = [{**asdict(known), "colour": known.colour} for known in classes]
                facts = {"generator": GENERATOR, "source": source, "classes": entries, **facts}
                write_json(Path(f"{draft}.json"), facts)
                stem = results.add(stage, stem, origin_of(facts))
        except _SetupError:
            raise
        except VfssError as error:
            fault = str(error).removeprefix(f"{path}: ")
        except OSError as error:
            fault = f"no result was written to {args.out}: {error.strerror or error}"
        else:
            names = (f"{c.name} ({c.fine_name})" if c.fine_name else c.name for c in classes)
            print_line(f"{path} -> {args.out / stem}.json: {', '.join(names) or 'nothing named'}")
        if fault:
            print_error(f"{path}: {fault}")
            failed = True
    return int(failed)


def _expand(given: Path) -> list[Path]:
    inputs, others = expand(given)
    if others:
        kinds = Counter(path.suffix.lower() or "without a suffix" for path in others)
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common(5))
        files = "1 file that is" if len(others) == 1 else f"{len(others)} files that are"
        print_error(f"{given}: passed over {files} no photo, video or bag: {listed}")
    return inputs


def _segment(pipeline: Pipeline, path: Path, stem: Path, topic: str) -> Result:
    if is_bag(path):
        return _segment_bag(pipeline, path, stem, topic)
    if path.is_dir():
        raise VfssError("holds no photos or videos, and no bags")
    if is_meant_as_video(path):
        with read_video(path) as video:
            result = _segment_frames(
                pipeline, _progress(video.frames, video.length), stem, video.fps
            )
        return result._replace(loss=video.loss)
    if path.is_file() and (pages := count_pages(path)) > 1:
        return _segment_frames(pipeline, _progress(read_pages(path), pages), stem, USUAL_FPS)
    return _segment_photo(pipeline, read_image(path), stem)


def _segment_photo(pipeline: Pipeline, image: RgbImage, stem: Path) -> Result:
    with _as_setup_error():
        result = pipeline.segment(image)
    Image.fromarray(result.mask).save(f"{stem}.png")
    # Writing a JPEG to a file, Pillow does not notice if only a part of it fits.
    Image.fromarray(draw_overlay(image, result)).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    Path(f"{stem}.overlay.jpg").write_bytes(jpeg.getvalue())
    return Result(result.classes, {})


def _segment_frames(
    pipeline: Pipeline, frames: Iterable[tuple[RgbImage, float]], stem: Path, fps: float
) -> Result:
    (masks := Path(f"{stem}.masks")).mkdir()
    with _Recording(pipeline, stem, fps) as recording:
        for index, (frame, seconds) in enumerate(frames):
            mask = recording.add(frame, seconds).mask
            Image.fromarray(mask).save(masks / f"{index:06}.png", compress_level=1)
    if not recording.stamps:
        raise VfssError("no frame of this video can be decoded")
    return recording.result(times=[round(seconds, 6) for seconds in recording.stamps])


def _segment_bag(pipeline: Pipeline, path: Path, stem: Path, topic: str) -> Result:
    with (
        read_bag(path, topic) as bag,
        _Recording(pipeline, stem, USUAL_FPS) as recording,
        write_bag(stem, bag.storage, pipeline.settings.min_confidence) as results,
    ):
        for image, header, time in _progress(bag.frames(), bag.length):
            result = recording.add(image, stamp_to_seconds(header.stamp) or 1e-9 * time)
            results.write(result, header, time)
    return recording.result(bag.loss, topic=bag.topic, bad_frames=bag.bad_frames)


class _Recording(ExitStack):
    """A stream whose overlays go to a video, at the size of the first frame."""

    def __init__(self, pipeline: Pipeline, stem: Path, fps: float) -> None:
        super().__init__()
        self.stamps, self._used = list[float](), dict[int, NamedClass]()
        self._path, self._fps, self._painter = Path(f"{stem}.overlay.mp4"), fps, OverlayPainter()
        with _as_setup_error():
            self._stream = self.enter_context(pipeline.stream(live=False))

    def add(self, frame: RgbImage, stamp: float) -> Segmentation:
        with _as_setup_error():
            result = self._stream.process(frame, stamp)
        assert result is not None  # Only a live stream returns None.
        if not self.stamps:
            size_wh = frame.shape[1], frame.shape[0]
            self._write = self.enter_context(write_video(self._path, self._fps, size_wh))
        self._write(self._painter.draw(frame, result), stamp)
        self._used.update({known.id: known for known in result.classes})
        self.stamps.append(stamp)
        return result

    def result(self, loss: str = "", **facts: Any) -> Result:
        frames, seconds = len(self.stamps), self._write.seconds
        fps = round((frames - 1) / seconds if seconds else self._fps, 3)
        return Result(list(self._used.values()), {"frames": frames, "fps": fps, **facts}, loss)


@contextmanager
def _as_setup_error() -> Iterator[None]:
    """Models load when first needed, and by then the image has been decoded and checked."""
    try:
        yield
    except VfssError as error:
        raise _SetupError(error) from error


def _progress(items: Iterable[Any], length: int) -> Iterable[Any]:
    yield from tqdm(items, total=length or None, unit="frame", leave=False, disable=None)
