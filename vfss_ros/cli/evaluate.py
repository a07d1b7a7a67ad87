"""Score the pipeline against labelled images: hard and soft mIoU, the tagger, and confidence."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from vfss_ros.cli.options import add_settings, one_of, positive, read_settings, require
from vfss_ros.cli.output import print_line, write_json
from vfss_ros.errors import VfssError
from vfss_ros.evaluation import datasets, experiments, matching, runs, summary
from vfss_ros.evaluation.class_lists import read_class_names
from vfss_ros.evaluation.layouts import LAYOUTS
from vfss_ros.evaluation.modes import Mode
from vfss_ros.evaluation.reports import page, paper, plots, tables
from vfss_ros.files import staged
from vfss_ros.pipeline import Pipeline

MODES = ("own", "list", "true")
EXPERIMENTS = ("taggers", "labels", "text", "errors")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("layout", **one_of(LAYOUTS), help="The dataset's layout.")
    add("root", type=Path, metavar="ROOT", help="The dataset's folder.")
    add("--out", type=Path, metavar="DIR", help="Write report.json, report.html and a plot.")
    add(
        "--modes",
        nargs="+",
        **one_of(MODES),
        default=(),
        help="Whose names: the pipeline's own, the dataset's list, or the true classes. "
        "Default: all three, or the experiment's.",
    )
    add("--limit", type=positive(int), metavar="N", help="Take only the first N images.")
    add("--fps", type=positive(float), help="The images are a sequence at this rate.")
    add(
        "--play",
        nargs="+",
        **one_of(("stills", "stream", "live")),
        help="`stream` answers every frame. `live` keeps to --fps and drops frames. "
        "Default: both with --fps, and `stills` without.",
    )
    about = "The class list of the training set, to score seen and unseen classes apart."
    add("--seen-classes", type=Path, metavar="FILE", help=about)
    add = parser.add_argument_group("the paper's experiments").add_argument
    add(
        "--experiment",
        **one_of(EXPERIMENTS),
        help="`taggers`: Tables 1, 2 and 6, and Figure 5. `labels`: Table 3. `text`: Table 4. "
        "`errors`: Figure 4.",
    )
    add(
        "--compare",
        nargs="+",
        default=(),
        metavar="NAME[=MODEL]",
        help="The taggers, the kinds of text, or else the segmenters. MODEL is a tagger's own "
        "file, or else a CAT-Seg checkpoint.",
    )
    add("--seed", type=int, default=0, help="Of the errors. Default: 0.")
    add = parser.add_argument_group("in place of the layout's own").add_argument
    add("--split", help="The split, as the dataset spells it.")
    add("--class-names", type=Path, metavar="FILE", help="The classes, one a line.")
    add("--first-id", type=int, metavar="V", help="The label value of the first class.")
    add("--ignore", type=int, nargs="*", metavar="V", help="Label values that are not scored.")
    add_settings(parser, without=["classes"])


def run(args: argparse.Namespace) -> int:
    """Evaluate, print the tables, and write the reports."""
    require("evaluate", "rich", "sentence_transformers")
    args.modes = list(dict.fromkeys(args.modes))
    if args.experiment:
        _run_experiment(args)
    else:
        _run_settings(args)
    return 0


def _run_settings(args: argparse.Namespace) -> None:
    settings = read_settings(args)
    plays = dict.fromkeys(args.play or (["stream", "live"] if args.fps else ["stills"]))
    if not args.fps and set(plays) != {"stills"}:
        raise VfssError("--play stream and --play live need --fps")
    if args.compare:
        raise VfssError("--compare needs --experiment")
    dataset, matcher, seen = _load(args)
    modes = [Mode(source) for source in args.modes or MODES]
    finished = runs.evaluate(Pipeline(settings), dataset, matcher, modes, plays, args.fps)
    summaries = [s for done in finished for s in summary.summarise(done, dataset.class_names, seen)]

    for table in (overview := tables.overview_tables(summaries)):
        table.print()
    if "live" in plays:
        print_line("A live run's clock starts when its first mask exists.")
    if args.out:
        whole = [each for each in summaries if each.part == "all"]
        plot = plots.plot_sweep({each.name: each for each in whole})
        html = page.render_html(dataset, overview, plot, list(zip(finished, whole, strict=True)))
        facts = {"dataset": dataset.name, "fps": args.fps, "settings": settings.model_dump()}
        _write(args.out, facts | {"results": list(map(asdict, summaries))}, html, "sweep", plot)


def _run_experiment(args: argparse.Namespace) -> None:
    if args.fps or args.play:
        raise VfssError("an experiment runs on stills, and takes neither --fps nor --play")
    variants = experiments.read_variants(args.experiment, args.compare, read_settings(args))
    modes = experiments.choose_modes(args.experiment, args.modes, args.seed)
    dataset, matcher, seen = _load(args)
    results = experiments.compare(Pipeline, variants, modes, dataset, matcher, seen)

    compared, plot = paper.tables_and_plot(args.experiment, results)
    for table in compared:
        table.print()
    if args.out:
        facts = {
            "dataset": dataset.name,
            "experiment": args.experiment,
            "variants": {name: settings.model_dump() for name, settings in variants.items()},
            "results": list(map(asdict, results)),
        }
        html = page.render_html(dataset, compared, plot, runs=())
        _write(args.out, facts, html, args.experiment, plot)


def _load(
    args: argparse.Namespace,
) -> tuple[datasets.Dataset, matching.Matcher, Sequence[bool | None]]:
    """Return the dataset, what matches names to its classes, and which of those were trained on."""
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
    names = dataset.class_names
    seen = matching.find_seen(names, trained, embed) if trained else [None] * len(names)
    return dataset, matching.Matcher(names, embed), seen


def _write(out: Path, facts: object, html: str, plot_name: str, plot: bytes) -> None:
    with staged(out) as stage:
        write_json(stage / "report.json", facts)
        (stage / f"{plot_name}.png").write_bytes(plot)
        (stage / "report.html").write_text(html, "utf-8", "backslashreplace")
    print_line(f"The report is {out / 'report.html'}")
