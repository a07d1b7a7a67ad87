"""Build a database for the tagger `cased` from your own captions, prose or terms."""

import argparse
from pathlib import Path

from vfss_ros.cli.output import print_line
from vfss_ros.engines.devices import open_engine
from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path
from vfss_ros.tagging.cased_database import Database, is_database, is_term, read_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of `vfss database`."""
    add = parser.add_argument
    add("texts", type=Path, nargs="+", metavar="TEXT_FILE", help="Plain text, in English.")
    add("--out", type=Path, required=True, metavar="FILE", help="What `cased_database` will name.")


def run(args: argparse.Namespace) -> int:
    """Write the database and say what it holds."""
    texts = read_texts(args.texts)
    if args.out.exists() and not is_database(args.out):
        raise VfssError(f"{args.out} exists and is not a database: choose another --out")
    with atomic_path(args.out) as partial:  # First, so that a wrong folder costs no waiting.
        Database.build(texts, open_engine("auto")).save(partial)
    terms = sum(map(is_term, texts))
    print_line(f"Wrote {terms} terms and {len(texts) - terms} captions to {args.out}")
    return 0
