"""Name and segment photos, folders, videos and bags.

A photo gives STEM.png (16-bit ids), STEM.json (their names) and STEM.overlay.jpg. A video or a bag
gives STEM.masks (a folder of images, or a bag), STEM.json and STEM.overlay.mp4.
"""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from tqdm import tqdm

from vfss_ros import media, pipeline
from vfss_ros.bags.reading import is_bag, read_bag
from vfss_ros.bags.writing import write_bag
from vfss_ros.cli.options import add_settings, read_settings
from vfss_ros.cli.output import print_error, print_line, write_json
from vfss_ros.cli.results import GENERATOR, Stems, expand
from vfss_ros.decoding import message_to_rgb, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.overlay import OverlayPainter, draw_overlay
from vfss_ros.result import Segmentation
from vfss_ros.runtime import engine
from vfss_ros.runtime.files import staged
from vfss_ros.vocabulary.registry import NamedClass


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
    models = pipeline.Pipeline(read_settings(args))
    args.out.mkdir(parents=True, exist_ok=True)
    sources = {os.path.realpath(path): path for given in args.inputs for path in expand(given)}
    stems, failed = Stems(args.out, sources), False
    for source, path in tqdm(sources.items(), unit="file", disable=None):
        try:
            stem = stems.choose(Path(source).name if path.is_dir() else path.stem, source)
            with staged(args.out) as stage:
                classes, facts, fault = _segment(models, path, stage / stem, args.topic)
                header = {"generator": GENERATOR, "source": source, **facts}
                entries = [{**asdict(known), "colour": known.colour} for known in classes]
                write_json(stage / f"{stem}.json", {**header, "classes": entries})
        except _SetupError:
            raise
        except (VfssError, OSError) as error:
            fault = str(error).removeprefix(f"{path}: ")
        else:
            stems.take(stem)
            names = (f"{c.name} ({c.fine_name})" if c.fine_name else c.name for c in classes)
            print_line(f"{path} -> {args.out / stem}.json: {', '.join(names) or 'nothing named'}")
        if fault:
            print_error(f"{path}: {fault}")
            failed = True
    return int(failed)


def _segment(models: pipeline.Pipeline, path: Path, stem: Path, topic: str) -> Result:
    if is_bag(path):
        return _segment_bag(models, path, stem, topic)
    if path.is_dir():
        raise VfssError("holds no photos or videos, and no bags")
    if path.suffix.lower() in media.VIDEO_SUFFIXES:
        return _segment_video(models, path, stem)
    image = media.read_image(path)
    with _blaming_the_setup():
        result = models.segment(image)
    Image.fromarray(result.mask).save(f"{stem}.png")
    Image.fromarray(draw_overlay(image, result)).save(f"{stem}.overlay.jpg", quality=92)
    return Result(result.classes, {})


def _segment_video(models: pipeline.Pipeline, path: Path, stem: Path) -> Result:
    (masks := Path(f"{stem}.masks")).mkdir()
    with media.read_video(path) as video, _Film(models, stem, video.fps) as film:
        for index, frame in enumerate(_progress(video.frames, video.length)):
            mask = film.add(frame, index / video.fps).mask
            Image.fromarray(mask).save(masks / f"{index:06}.png", compress_level=1)
    loss = f"breaks off after {film.frames} of about {video.length} frames" * video.broke_off
    return Result(list(film.used.values()), {"frames": film.frames, "fps": video.fps}, loss)


def _segment_bag(models: pipeline.Pipeline, path: Path, stem: Path, topic: str) -> Result:
    with read_bag(path, topic) as bag:
        fps = round(min(max(bag.length / max(bag.seconds, 1e-3), 1), 120), 2)
        threshold, bad, cause = models.settings.min_confidence, 0, ""
        with _Film(models, stem, fps) as film, write_bag(stem, bag.storage, threshold) as results:
            for time, message in _progress(bag.messages, bag.length):
                try:
                    frame, stamp = message_to_rgb(message), message.header.stamp
                except VfssError as error:
                    bad, cause = bad + 1, str(error)
                    continue
                result = film.add(frame, stamp_to_seconds(stamp) or 1e-9 * time)
                results.write(result, message.header, time)
    if not film.frames:
        raise VfssError(f"no frame on {bag.topic} is a picture: {cause}")
    loss = f"left out {bad} of {bag.length} frames: {cause}" if bad else ""
    facts = {"topic": bag.topic, "frames": film.frames, "bad_frames": bad, "fps": fps}
    return Result(list(film.used.values()), facts, loss)


class _Film(ExitStack):
    """A stream whose overlays go to a video, at the size of the first frame."""

    def __init__(self, models: pipeline.Pipeline, stem: Path, fps: float) -> None:
        super().__init__()
        self.frames, self.used = 0, dict[int, NamedClass]()
        self._path, self._fps, self._painter = Path(f"{stem}.overlay.mp4"), fps, OverlayPainter()
        with _blaming_the_setup():
            self._stream = self.enter_context(models.stream(live=False))

    def add(self, frame: engine.Image, stamp: float) -> Segmentation:
        with _blaming_the_setup():
            result = self._stream.process(frame, stamp)
        assert result is not None  # Only a live stream returns None.
        if not self.frames:
            size_wh = frame.shape[1], frame.shape[0]
            self._write = self.enter_context(media.write_video(self._path, self._fps, size_wh))
        self._write(self._painter.draw(frame, result))
        self.used.update({known.id: known for known in result.classes})
        self.frames += 1
        return result


@contextmanager
def _blaming_the_setup() -> Iterator[None]:
    """Models load when first needed, and by then the image has been decoded and checked."""
    try:
        yield
    except VfssError as error:
        raise _SetupError(error) from error


def _progress(items: Iterable[Any], length: int) -> Iterable[Any]:
    yield from tqdm(items, total=length, unit="frame", leave=False, disable=None)
