"""Fit one of the shipped networks, or CAT-Seg, on COCO-Stuff.

Run the same command again to resume. `accelerate launch -m vfss_ros.cli.main train ...` spreads it
over several devices.
"""

import argparse
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path

from vfss_ros.cli.options import one_of, positive, require
from vfss_ros.cli.output import print_line
from vfss_ros.errors import VfssError
from vfss_ros.profiles import PROFILES
from vfss_ros.settings import Settings

_NOT_OF_A_RECIPE = {"network", "root", "out", "splits", "limit", "workers", "photos", "run"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("network", **one_of(("head", "tracker", "ground", "rotation", "catseg")))
    add("root", type=Path, help="COCO-Stuff, in its official layout.")
    add("--out", type=Path, required=True, help="For weights and checkpoints.")
    add("--splits", nargs="+", default=["train2017"], help="Default: train2017.")
    add("--limit", type=positive(int), metavar="N", help="Take only the first N images.")
    add("--workers", type=int, default=0, help="Processes that draw examples.")
    add("--photos", type=Path, metavar="DIR", help="Unlabelled photos, for ground and rotation.")

    about = "Default: as for the shipped weights, and as in the paper for catseg."
    add = parser.add_argument_group("recipe", about).add_argument
    add("--steps", type=positive(int))
    add("--batch-size", type=positive(int), help="On all devices together.")
    add("--learning-rate", type=positive(float))
    add("--seed", type=int, help="Default: 0.")

    add = parser.add_argument_group("catseg", argument_default=argparse.SUPPRESS).add_argument
    about = "CLIP ViT-B/16, CLIP ViT-L/14 or this package's own. Default: base."
    add("--backbone", **one_of(["base", "large", "default"]), help=about)
    add("--profile", **one_of(PROFILES), help="The default backbone's size. Default: accurate.")
    add("--frozen", action="store_true", help="Tune no backbone, and keep its features in --out.")
    add("--true-labels", action="store_true", help="Ask each batch only about its own classes.")
    texts = Settings.schemas()["text"]["enum"]
    add("--text", **one_of(texts), help="What --vlm-model adds to the names. Default: plain.")
    add("--vlm-model", help=f"Default: {Settings().vlm_model}.")


def run(args: argparse.Namespace) -> int:
    """Train, and say where the weights are."""
    require("train", "accelerate")
    from vfss_ros.evaluation.datasets import load_dataset
    from vfss_ros.recordings.photos import IMAGE_SUFFIXES, list_files

    if min(args.seed or 0, args.workers) < 0:
        raise VfssError("--seed and --workers cannot be negative")
    if args.photos and args.network not in ("ground", "rotation"):
        raise VfssError("--photos is only for ground and rotation")
    task = import_module(f"vfss_ros.training.{args.network}")
    given = {k: v for k, v in vars(args).items() if v is not None and k not in _NOT_OF_A_RECIPE}
    if foreign := given.keys() - {field.name for field in fields(task.RECIPE)}:
        raise VfssError(f"--{min(foreign).replace('_', '-')} is only for catseg")
    splits = [load_dataset("cocostuff", args.root, split=split) for split in args.splits]
    samples = tuple(sample for split in splits for sample in split.samples)[: args.limit]
    recipe = replace(task.RECIPE, **given)
    more = {"photos": list_files(args.photos, IMAGE_SUFFIXES)} if args.photos else {}
    task.train(replace(splits[0], samples=samples), recipe, args.out, workers=args.workers, **more)
    print_line(f"The weights are in {args.out}")
    return 0
