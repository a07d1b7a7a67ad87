"""Download and convert the models, so that later runs start quickly and need no connection."""

import argparse
import hashlib
import os
from pathlib import Path

import cv2
import numpy as np

from vfss_ros.cli.options import add_settings, read_settings
from vfss_ros.cli.output import print_line
from vfss_ros.engines.devices import open_engine, resolve_device
from vfss_ros.lexicon.embedding import run_text_tower
from vfss_ros.model_store.cache import cache_dir, gathering
from vfss_ros.model_store.checksums import verify
from vfss_ros.model_store.receipts import read_receipts, write_receipt
from vfss_ros.model_store.sources import DINO, SAM, SIGLIP
from vfss_ros.model_store.versions import prune
from vfss_ros.pipeline import Pipeline
from vfss_ros.profiles import GROUND_SIZES, PROFILES
from vfss_ros.settings import MAX_CAMERAS, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    about = "Gather everything in a folder that a robot can use as its VFSS_CACHE."
    parser.add_argument("--to", type=Path, metavar="FOLDER", help=about)
    about, counts = "How many cameras share a stream. Default: 1.", range(1, MAX_CAMERAS + 1)
    parser.add_argument("--cameras", type=int, choices=counts, default=1, metavar="N", help=about)
    add_settings(parser, without=("tag_rate", "scene_change", "forget_after", "min_confidence"))


def run(args: argparse.Namespace) -> int:
    """Get the files, and check them in full."""
    from vfss_ros.engines.export import converting_in_this_process

    settings = read_settings(args)
    # The robot's device is not known here, and a GPU needs no file that a CPU does not.
    settings = settings.model_copy(
        update={"device": "cpu" if args.to else resolve_device(settings.device)}
    )
    with gathering(args.to) as found, converting_in_this_process():
        _prepare(settings, args.cameras, found, portable=bool(args.to))
        if args.to:
            prune(spare=0)
            print_line(f"Ready. Copy {cache_dir()} to the robot, and set VFSS_CACHE to it there.")
        else:
            print_line(f"Ready on {settings.device}. What was converted is in {cache_dir()}")
    return 0


def _prepare(settings: Settings, cameras: int, found: set[Path], *, portable: bool) -> None:
    """Find the files by running everything once, unless a receipt lists them and all are there."""
    from vfss_ros.engines.export import KEYFRAME_ENCODER, exported

    for model in (SIGLIP, DINO) if settings.profile == "realtime" else (SIGLIP, DINO, SAM):
        model.folder()
    if portable and settings.profile in ("auto", KEYFRAME_ENCODER.profile):
        for int8 in (True, False):  # The robot may be x86 or Arm, whatever this machine is.
            exported(KEYFRAME_ENCODER, int8=int8)
    asked = settings, _file_states(settings), cameras, portable
    request = hashlib.sha256(ascii(asked).encode()).hexdigest()
    paths = next((each.paths for each in read_receipts() if each.request == request), [])
    if paths and all(map(Path.is_file, paths)):
        for path in set(paths) - found:
            verify(path, thorough=True)
    else:
        _run_everything(settings, cameras)
        title = (
            f"profile {settings.profile}, tagger {settings.chosen_tagger}, "
            f"segmenter {settings.chosen_segmenter}, cameras {cameras}, device {settings.device}"
        )
        write_receipt(title, request, found)


def _file_states(settings: Settings) -> list[float]:
    """Return when each file that a setting names, such as a lexicon, was last written."""
    named = (os.path.expanduser(value) for _, value in settings if isinstance(value, str))  # noqa: PTH111
    return [Path(name).stat().st_mtime for name in filter(os.path.isfile, named)]


def _run_everything(settings: Settings, cameras: int) -> None:
    """Do all that a node or a program may ask for, in each profile, on a made-up landscape."""
    sky_and_grass = np.repeat([[[110, 160, 220]], [[60, 120, 40]]], 120, axis=0)
    image = (sky_and_grass + np.random.default_rng(0).integers(30, size=(240, 320, 1))).astype("u1")
    engine = open_engine(settings.device)
    run_text_tower(["robot"], engine)
    frames = {str(camera): (image, 0.0) for camera in range(cameras)}
    for profile in PROFILES if settings.profile == "auto" else [settings.profile]:
        pipeline = Pipeline(settings.model_copy(update={"profile": profile}), engine=engine)
        with pipeline.stream(cameras=list(frames)) as stream:
            stream.process_batch(frames)
            for size_wh in GROUND_SIZES.values():
                _ = stream.segment(cv2.resize(image, size_wh)).ground_scores
            stream.locate("grass", image, 0.0, "0")
