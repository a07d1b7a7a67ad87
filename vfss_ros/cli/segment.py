"""Name and segment photos, folders and videos.

A photo gives STEM.png (16-bit ids), STEM.json (their names) and STEM.overlay.jpg. A video gives
STEM.masks/, STEM.json and STEM.overlay.mp4.
"""

import argparse
import json
import os
from collections.abc import Container, Sequence
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image
from tqdm import tqdm

from vfss_ros import media
from vfss_ros.cli.options import add_settings, read_settings
from vfss_ros.cli.output import print_error, print_line, staged, write_json
from vfss_ros.errors import VfssError
from vfss_ros.overlay import OverlayPainter, draw_overlay
from vfss_ros.vocabulary.registry import NamedClass

if TYPE_CHECKING:
    from vfss_ros.pipeline import Pipeline

GENERATOR = "vfss segment"
ENDINGS = (".json", ".png", ".overlay.jpg", ".masks", ".overlay.mp4")

# The classes in the masks, and further entries for the JSON.
Result = tuple[Sequence[NamedClass], dict[str, float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A photo, a video or a folder."
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where results go.")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    """Segment every input. One that fails is reported, and the rest go on."""
    from vfss_ros.pipeline import Pipeline

    pipeline = Pipeline(read_settings(args))
    args.out.mkdir(parents=True, exist_ok=True)
    found = (path for given in args.inputs for path in _expand(given))
    sources = {os.path.realpath(path): path for path in found}
    failures = 0
    for source, path in tqdm(sources.items(), unit="file", disable=None):
        try:
            if path.is_dir():
                raise VfssError("holds no photos or videos")
            stem = _choose_stem(path.stem, source, args.out, sources)
            is_video = path.suffix.lower() in media.VIDEO_SUFFIXES
            segment = _segment_video if is_video else _segment_photo
            with staged(args.out) as stage:
                classes, facts = segment(pipeline, path, stage / stem)
                header = {"generator": GENERATOR, "source": source, **facts}
                entries = [{**asdict(known), "colour": known.colour} for known in classes]
                write_json(stage / f"{stem}.json", {**header, "classes": entries})
        except (VfssError, OSError) as error:
            print_error(f"{path}: {str(error).removeprefix(f'{path}: ')}")
            failures += 1
        else:
            names = ", ".join(
                f"{c.name} ({c.fine_name})" if c.fine_name else c.name for c in classes
            )
            print_line(f"{path} -> {args.out / stem}.json: {names or 'nothing named'}")
    return 1 if failures else 0


def _expand(given: Path) -> list[Path]:
    """Return the photos and videos of a folder, less earlier results, or else `given` itself."""
    paths = media.list_files(given, media.IMAGE_SUFFIXES | media.VIDEO_SUFFIXES)
    return [path for path in paths if not _is_result(path)] or [given]


def _is_result(path: Path) -> bool:
    """Tell whether `path` is a mask or an overlay that this command wrote."""
    return any(
        _recorded_source(Path(f"{str(result).removesuffix(ending)}.json"))
        for result in (path, path.parent)
        for ending in ENDINGS
        if result.name.endswith(ending)
    )


def _recorded_source(path: Path) -> str | None:
    """Return the input that `path` describes, if it is a result's JSON."""
    try:
        content = json.loads(path.read_bytes())
        return str(content["source"]) if content["generator"] == GENERATOR else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _choose_stem(stem: str, source: str, out: Path, sources: Container[str]) -> str:
    """Number `stem` until it replaces no file but an earlier result for the same `source`."""

    def is_free(candidate: str) -> bool:
        existing = [path for end in ENDINGS if (path := out / f"{candidate}{end}").exists()]
        existing += (out / f"{candidate}.masks").glob("*")
        is_own = _recorded_source(out / f"{candidate}.json") == source
        return all(is_own and os.path.realpath(path) not in sources for path in existing)

    return next(filter(is_free, chain([stem], (f"{stem}-{number}" for number in count(2)))))


def _segment_photo(pipeline: "Pipeline", path: Path, stem: Path) -> Result:
    image = media.read_image(path)
    segmentation = pipeline.segment(image)
    Image.fromarray(segmentation.mask).save(f"{stem}.png")
    Image.fromarray(draw_overlay(image, segmentation)).save(f"{stem}.overlay.jpg", quality=92)
    return segmentation.classes, {}


def _segment_video(pipeline: "Pipeline", path: Path, stem: Path) -> Result:
    masks, painter, frames = Path(f"{stem}.masks"), OverlayPainter(), 0
    masks.mkdir()
    used: dict[int, NamedClass] = {}
    with (
        media.read_video(path) as video,
        media.write_video(Path(f"{stem}.overlay.mp4"), video.fps, video.size_wh) as write,
        pipeline.stream(live=False) as stream,
    ):
        for frame in tqdm(
            video.frames, total=video.length, unit="frame", leave=False, disable=None
        ):
            segmentation = stream.process(frame, frames / video.fps)
            assert segmentation is not None  # Only a live stream returns None.
            Image.fromarray(segmentation.mask).save(masks / f"{frames:06}.png", compress_level=1)
            write(painter.draw(frame, segmentation))
            used.update({known.id: known for known in segmentation.classes})
            frames += 1
    if frames < 0.9 * video.length:
        print_error(f"{path}: only {frames} of about {video.length} frames could be decoded")
    return list(used.values()), {"frames": frames, "fps": video.fps}
