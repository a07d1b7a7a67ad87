"""Derive the shipped lexicon again from its everyday names and WordNet, with its vectors."""

import argparse
from pathlib import Path

from vfss_ros.cli.options import require
from vfss_ros.cli.output import print_line
from vfss_ros.engines.devices import open_engine
from vfss_ros.files import atomic_path
from vfss_ros.lexicon.embedding import run_text_tower, save_embeddings
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of `vfss lexicon`."""
    add, about = parser.add_argument, "WordNet 3.0's database files. Default: %(default)s."
    add("--wordnet", type=Path, default="/usr/share/wordnet", metavar="DIR", help=about)
    add("--out", type=Path, required=True, metavar="FILE", help="The CSV to write.")
    add("--embed", action="store_true", help="Also write its vectors, with the suffix .npz.")


def run(args: argparse.Namespace) -> int:
    """Write the lexicon and say how large it is."""
    require("dev", "wordfreq")
    from vfss_ros.lexicon.builder import derive, write_lexicon

    entries = derive(DEFAULT_LEXICON.with_name("everyday.csv"), args.wordnet)
    with atomic_path(args.out) as partial:
        write_lexicon(entries, partial)
    everyday = sum(not entry.parent for entry in entries)
    print_line(f"Wrote {len(entries)} names, {everyday} of them everyday names, to {args.out}")
    if args.embed:
        _embed(args.out)
    return 0


def _embed(lexicon: Path) -> None:
    prompts = [entry.prompt for entry in read_lexicon(lexicon)]
    vectors = run_text_tower(prompts, open_engine("auto"))
    save_embeddings(lexicon.with_suffix(".npz"), prompts, vectors)
