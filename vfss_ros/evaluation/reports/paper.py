"""The results of an experiment, as the paper's tables and figures."""

from collections.abc import Sequence
from dataclasses import astuple

from vfss_ros.evaluation.experiments import Result
from vfss_ros.evaluation.reports import plots
from vfss_ros.evaluation.reports.tables import MIOU_HEADER, Table, make_table, mious, sweep_table

_TITLES = {
    "taggers": "Tables 1 and 2: mIoU by tagger",
    "labels": "Table 3: mIoU by the labels in training and the names at inference",
    "text": "Table 4: mIoU by text",
}


def tables_and_plot(experiment: str, results: Sequence[Result]) -> tuple[list[Table], bytes]:
    """Return the tables and the plot of `experiment`."""
    if experiment == "errors":
        return [_errors(results)], plots.plot_errors(results)
    main = _mious(_TITLES[experiment], results)
    tagged = {result.variant: result.whole for result in results if result.mode.source == "own"}
    if experiment != "taggers" or not tagged:
        return [main], plots.plot_bars(results)
    recognition = make_table(
        "Table 6: class recognition, per image",
        ["variant", "mapping", "accuracy", "false positives", "false negatives"],
        [
            [variant, mapping, *astuple(scores.tagger)]
            for variant, summary in tagged.items()
            for mapping, scores in (("none", summary.hard), ("Sentence-BERT", summary.soft))
        ],
    )
    sweep = sweep_table("Figure 5: soft mIoU by assignment threshold", tagged)
    return [main, recognition, sweep], plots.plot_sweep(tagged)


def _mious(title: str, results: Sequence[Result]) -> Table:
    rows = []
    for variant, whole in ((result.variant, result.whole) for result in results):
        seconds = None if whole.seconds_per_image is None else f"{whole.seconds_per_image:.2f}"
        rows.append([variant, whole.mode, whole.images, *mious(whole), seconds])
    return make_table(title, ["variant", "names", "images", *MIOU_HEADER, "seconds an image"], rows)


def _errors(results: Sequence[Result]) -> Table:
    wholes = ((result.variant, result.whole) for result in results)
    return make_table(
        "Figure 4: mIoU with true classes dropped or wrong ones added",
        ["variant", "names", "images", "mIoU", "accuracy", "false positives", "false negatives"],
        [
            [variant, w.mode, w.images, w.hard.miou, *astuple(w.hard.tagger)]
            for variant, w in wholes
        ],
    )
