"""Time the pipeline through the node, the command line and Python, beside its peers.

With `--device cuda`, check the GPU's masks against the CPU's and time both profiles.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from vfss_ros.benchmark.cases import CASES, PEERS, Case, select
from vfss_ros.cli.options import add_settings, positive, read_settings, require, require_ros
from vfss_ros.cli.output import print_error, print_line, write_json
from vfss_ros.errors import VfssError
from vfss_ros.files import staged

GPU_CASES = ("flat-*", "agreement-*")
PEER_NOTE = "The peers have random weights, and stages whose cost depends on weights are left out."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    about = "The frames. Default: a pan across a photo."
    add("source", nargs="?", type=Path, metavar="VIDEO_OR_FOLDER", help=about)
    add("--out", type=Path, required=True, metavar="DIR", help="Where benchmark.json goes.")
    add(
        "--cases",
        nargs="+",
        metavar="PATTERN",
        help=f"Shell patterns over: {', '.join(CASES)}. "
        f"Default: all, or {' and '.join(GPU_CASES)} with --device cuda.",
    )
    add("--skip", nargs="+", default=[], metavar="PATTERN", help="Cases to leave out.")
    add("--seconds", type=positive(float), default=5.0, help="For each case. Default: 5.")
    add("--peers", metavar="PYTHON", help="The Python of the peers' environment: see `make peers`.")
    add("--avx2", action="store_true", help="Use no instructions beyond AVX2, in the peers too.")
    add_settings(parser, without=("classes", "profile"))


def run(args: argparse.Namespace) -> int:
    """Run the cases, print the tables and write the JSON. A case that fails stops no other."""
    require("benchmark", "psutil", "rich", "skimage")
    from vfss_ros.benchmark import footage, processor, report
    from vfss_ros.benchmark.runner import Runner

    settings, cases = read_settings(args), _choose_cases(args)
    frames = footage.read_footage(args.source)
    args.out.mkdir(parents=True, exist_ok=True)
    environment = processor.avx2_environment() if args.avx2 else {}
    with TemporaryDirectory() as scratch:
        runner = Runner(settings, frames, args.seconds, Path(scratch), environment, args.peers)
        machine = runner.run(Case("machine"))
        if "error" in machine:
            raise VfssError(machine["error"])
        if args.avx2:
            processor.require_avx2(machine)
        cap = ", capped to AVX2" if args.avx2 else ""
        print_line("{processor}, {cores} cores, {device}".format(**machine) + cap)
        progress = tqdm(cases.items(), unit="case", leave=False, disable=None)
        results = {name: runner.run(case) for name, case in progress}

    notes = [PEER_NOTE] if any(case.kind in PEERS for case in cases.values()) else []
    with staged(args.out) as stage:
        content = {
            "machine": {**machine, "avx2": args.avx2},
            "footage": {"source": str(args.source or "pan"), "frames": len(frames)},
            "seconds": args.seconds,
            "settings": settings.model_dump(),
            "cases": results,
            "ratios": report.ratios(results),
            "notes": notes,
        }
        write_json(stage / "benchmark.json", content)
    for table in report.tables(results):
        table.print()
    print_line("\n".join([*notes, f"The figures are in {args.out / 'benchmark.json'}"]))
    failed = {name: figures["error"] for name, figures in results.items() if "error" in figures}
    for name, error in failed.items():
        print_error(f"{name}: {error.splitlines()[-1]}")
    return 1 if failed else 0


def _choose_cases(args: argparse.Namespace) -> dict[str, Case]:
    """Select the cases, and refuse now any that could not run."""
    from vfss_ros.benchmark.runner import PEER_SCRIPTS

    usual = GPU_CASES if read_settings(args).device == "cuda" else ["*"]
    skipped = args.skip if args.cases or args.peers else [*args.skip, "peer-*"]
    cases = select(args.cases or usual, skipped)
    if any(name.startswith("node-") for name in cases):
        require_ros(otherwise="add --skip 'node-*'")
    has_peers = shutil.which(args.peers or "") and PEER_SCRIPTS.is_dir()
    if any(case.kind in PEERS for case in cases.values()) and not has_peers:
        raise VfssError(
            "the peers need a checkout and their own Python: run `make peers`, and add "
            "--peers .venv/peers/bin/python, or add --skip 'peer-*'"
        )
    return cases
