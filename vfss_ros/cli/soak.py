"""Run the node for a long time, and check that its memory and its rate stay level.

Each round cycles the lifecycle, restarts the camera with other scenes and sizes, makes the clock
jump and calls every service. Then it times the masks.
"""

import argparse
from contextlib import closing
from pathlib import Path

from vfss_ros.benchmark.soak.rounds import LIMITS, drift
from vfss_ros.cli.options import add_settings, positive, read_settings, require, require_ros
from vfss_ros.cli.output import print_line, write_json
from vfss_ros.files import staged

_ROUND = "{:5.1f} min: {:.0f} MB, {:.1f} masks/s, {} names, answers in {:.2f} s, {:.0f} MB resident"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add(
        "source", nargs="?", type=Path, metavar="VIDEO_OR_FOLDER", help="The frames that are timed."
    )
    add("--out", type=Path, required=True, metavar="DIR", help="Where soak.json goes.")
    add("--minutes", type=positive(float), default=30.0, help="Default: 30.")
    add("--seconds", type=positive(float), default=30.0, help="Timed in each round. Default: 30.")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    """Print each round, and fail if memory or rate strayed too far."""
    require("benchmark", "psutil", "skimage")
    require_ros()
    from vfss_ros.benchmark.footage import read_footage
    from vfss_ros.benchmark.soak.robot import soak

    rounds = []
    with closing(soak(read_footage(args.source), read_settings(args), args.seconds)) as endless:
        for latest in endless:
            rounds.append(latest)
            print_line(_ROUND.format(*latest))
            with staged(args.out) as stage:
                write_json(stage / "soak.json", [each._asdict() for each in rounds])
            if latest.minutes >= args.minutes:
                break
    strayed = drift(rounds)
    for key, limit in LIMITS.items():
        print_line(f"After warm-up, {key} strayed by {strayed[key]:.1f}%, of {limit:g}% allowed")
    return int(any(strayed[key] > limit for key, limit in LIMITS.items()))
