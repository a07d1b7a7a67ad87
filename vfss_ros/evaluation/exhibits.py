"""The results of an experiment, as the paper's tables and figures."""

from collections.abc import Sequence
from dataclasses import astuple

from vfss_ros.evaluation import plots
from vfss_ros.evaluation.experiments import Result
from vfss_ros.evaluation.tables import Table, make_table, sweep_table

_TITLES = {
    "taggers": "Tables 1 and 2: mIoU by tagger",
    "labels": "Table 3: mIoU by the labels in training and the names at inference",
    "text": "Table 4: mIoU by text",
}


def exhibit(experiment: str, results: Sequence[Result]) -> tuple[list[Table], bytes]:
    """Return the tables and the plot of `experiment`."""
    if experiment == "errors":
        return [_errors(results)], plots.plot_errors(results)
    mious = _mious(_TITLES[experiment], results)
    tagged = {result.variant: result.whole for result in results if result.mode.source == "own"}
    if experiment != "taggers" or not tagged:
        return [mious], plots.plot_bars(results)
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
    return [mious, recognition, sweep], plots.plot_sweep(tagged)


def _mious(title: str, results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        whole = result.whole
        soft, seconds = whole.soft, whole.seconds_per_image
        rows.append(
            [
                *(result.variant, whole.mode, whole.images, whole.hard.miou, soft.miou),
                *(soft.seen_miou, soft.unseen_miou, None if seconds is None else f"{seconds:.2f}"),
            ]
        )
    scores = ["hard", "soft", "soft, seen", "soft, unseen"]
    return make_table(title, ["variant", "names", "images", *scores, "seconds an image"], rows)


def _errors(results: Sequence[Result]) -> Table:
    return make_table(
        "Figure 4: mIoU with true classes dropped or wrong ones added",
        ["variant", "names", "images", "mIoU", "accuracy", "false positives", "false negatives"],
        [
            [
                r.variant,
                r.whole.mode,
                r.whole.images,
                r.whole.hard.miou,
                *astuple(r.whole.hard.tagger),
            ]
            for r in results
        ],
    )
