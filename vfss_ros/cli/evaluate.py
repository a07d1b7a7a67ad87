"""Score the pipeline against labelled images: hard and soft mIoU, the tagger, and confidence."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from vfss_ros.cli.options import add_settings, positive, read_settings
from vfss_ros.cli.output import print_line, staged, write_json
from vfss_ros.errors import VfssError
from vfss_ros.evaluation.layouts import LAYOUTS

MODES = ("own", "list", "true")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("layout", choices=LAYOUTS, help="The dataset's layout.")
    add("root", type=Path, metavar="ROOT", help="The dataset's folder.")
    add("--out", type=Path, metavar="DIR", help="Write report.json, report.html and sweep.png.")
    add(
        "--modes",
        nargs="+",
        choices=MODES,
        default=MODES,
        help="Whose names: the pipeline's own, the dataset's list, or the true classes. "
        "Default: all three.",
    )
    add("--limit", type=positive(int), metavar="N", help="Take only the first N images.")
    add("--fps", type=positive(float), help="The images are a sequence at this rate.")
    add(
        "--play",
        nargs="+",
        choices=("stills", "stream", "live"),
        help="`stream` answers every frame. `live` keeps to --fps and drops frames. "
        "Default: both with --fps, and `stills` without.",
    )
    add(
        "--seen-classes",
        type=Path,
        metavar="FILE",
        help="The class list of the training set, to score seen and unseen classes apart.",
    )
    add = parser.add_argument_group("in place of the layout's own").add_argument
    add("--split", help="The split, as the dataset spells it.")
    add("--class-names", type=Path, metavar="FILE", help="The classes, one a line.")
    add("--first-id", type=int, metavar="V", help="The label value of the first class.")
    add("--ignore", type=int, nargs="*", metavar="V", help="Label values that are not scored.")
    add_settings(parser, without=["classes"])


def run(args: argparse.Namespace) -> int:
    """Evaluate, print the tables, and write the reports."""
    from vfss_ros.evaluation import datasets, matching, report, runs, summary, tables
    from vfss_ros.evaluation.class_lists import read_class_names
    from vfss_ros.pipeline import Pipeline

    settings = read_settings(args)
    plays = dict.fromkeys(args.play or (["stream", "live"] if args.fps else ["stills"]))
    if not args.fps and set(plays) != {"stills"}:
        raise VfssError("--play stream and --play live need --fps")
    dataset = datasets.load_dataset(
        args.layout,
        args.root,
        split=args.split,
        class_names=args.class_names,
        first_id=args.first_id,
        ignore=args.ignore,
    )
    dataset = replace(dataset, samples=dataset.samples[: args.limit])
    trained = read_class_names(args.seen_classes) if args.seen_classes else ()
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)

    embed = matching.load_sentence_model()
    names, modes = dataset.class_names, list(dict.fromkeys(args.modes))
    seen = matching.find_seen(names, trained, embed) if trained else [None] * len(names)
    matcher = matching.Matcher(names, embed)
    finished = runs.evaluate(Pipeline(settings), dataset, matcher, plays, modes, args.fps)
    summaries = [part for done in finished for part in summary.summarise(done, names, seen)]

    for table in tables.overview_tables(summaries):
        table.print()
    if "live" in plays:
        print_line("A live run's clock starts when its first mask exists.")
    if args.out:
        with staged(args.out) as stage:
            facts = {"dataset": dataset.name, "fps": args.fps, "settings": settings.model_dump()}
            write_json(stage / "report.json", {**facts, "results": list(map(asdict, summaries))})
            (stage / "sweep.png").write_bytes(plot := report.plot_sweep(summaries))
            page = report.render_html(dataset, finished, summaries, plot)
            (stage / "report.html").write_text(page, "utf-8", "backslashreplace")
        print_line(f"The report is {args.out / 'report.html'}")
    return 0
