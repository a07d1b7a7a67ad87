"""Fit one of the small networks that ship with the package, on COCO-Stuff.

Run the same command again to resume. `accelerate launch -m vfss_ros.cli.main train ...` spreads it
over several devices.
"""

import argparse
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from vfss_ros.cli.options import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("network", choices=("head", "tracker"))
    parser.add_argument("root", type=Path, help="COCO-Stuff, in its official layout.")
    parser.add_argument("--out", type=Path, required=True, help="For weights and checkpoints.")
    parser.add_argument("--splits", nargs="+", default=["train2017"], help="Default: train2017.")
    parser.add_argument("--steps", type=positive(int), help="Default: as for the shipped weights.")
    parser.add_argument("--seed", type=int, default=0, help="Default: 0.")
    parser.add_argument("--workers", type=int, default=0, help="Processes that draw examples.")


def run(args: argparse.Namespace) -> int:
    """Train, and say where the weights are."""
    from vfss_ros.evaluation.datasets import load_dataset

    splits = [load_dataset("cocostuff", args.root, split=split) for split in args.splits]
    dataset = replace(splits[0], samples=tuple(s for split in splits for s in split.samples))
    task = import_module(f"vfss_ros.training.{args.network}")
    recipe = replace(task.RECIPE, seed=args.seed, steps=args.steps or task.RECIPE.steps)
    task.train(dataset, recipe, args.out, workers=args.workers)
    print(f"The weights are in {args.out}")
    return 0
