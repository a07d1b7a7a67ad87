"""Summaries as tables of text, for the terminal and the HTML report alike."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import rich.box
import rich.console
import rich.table

from vfss_ros.evaluation.summary import Summary


@dataclass(frozen=True)
class Table:
    """A title, column headings, and rows of formatted cells."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def print(self) -> None:
        """Print the table on standard output."""
        columns = (rich.table.Column(heading, justify="right") for heading in self.header)
        table = rich.table.Table(*columns, box=rich.box.SIMPLE_HEAD, pad_edge=False)
        for row in self.rows:
            table.add_row(*row)
        rich.console.Console(markup=False, width=120).print(self.title, table)


def overview_tables(summaries: Sequence[Summary]) -> list[Table]:
    """Return the tables that compare the runs."""
    whole = [summary for summary in summaries if summary.part == "all"]
    tables = [
        _table(
            "mIoU",
            ["run", "part", "images", "hard", "soft", "soft, seen", "soft, unseen"],
            [
                [
                    _name(s),
                    s.part,
                    s.images,
                    s.hard.miou,
                    s.soft.miou,
                    s.soft.seen_miou,
                    s.soft.unseen_miou,
                ]
                for s in summaries
            ],
        ),
        _table(
            "Tagger, per image",
            ["run", "part", "match", "recall", "false positives", "false negatives"],
            [
                [_name(s), s.part, match, *astuple(scores.tagger)]
                for s in summaries
                for match, scores in (("hard", s.hard), ("soft", s.soft))
                if s.mode == "own"
            ],
        ),
        _table(
            "Soft mIoU by assignment threshold",
            ["threshold", *(_name(s) for s in whole if s.mode == "own")],
            [[t, *(s.sweep[t] for s in whole if s.mode == "own")] for t in whole[0].sweep],
        ),
        _table(
            "Pixel accuracy (and share of pixels) by confidence",
            ["run", "no name", *(f"{b.low:g}-{b.high:g}" for b in whole[0].confidence)],
            [
                [_name(s), f"({_cell(s.unlabelled)})"]
                + [f"{_cell(band.accuracy)} ({_cell(band.share)})" for band in s.confidence]
                for s in whole
            ],
        ),
        _table(
            "Speed",
            ["run", "seconds an image", "mask age, frames"],
            [
                [
                    _name(s),
                    f"{s.seconds_per_image:.3f}",
                    s.mask_age_frames if s.play == "live" else None,
                ]
                for s in whole
                if s.seconds_per_image is not None
            ],
        ),
    ]
    return [table for table in tables if len(table.header) > 1]


def class_table(summary: Summary) -> Table:
    """Return the IoU of each class, worst first."""
    classes = sorted(summary.classes, key=lambda scores: scores.soft_iou)
    words = {True: "yes", False: "no", None: None}
    return _table(
        "IoU by class",
        ["class", "seen", "hard", "soft"],
        [[known.name, words[known.seen], known.hard_iou, known.soft_iou] for known in classes],
    )


def _table(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> Table:
    """Format `rows`, leaving out the columns that hold nothing."""
    kept = [index for index in range(len(header)) if any(row[index] is not None for row in rows)]
    return Table(title, [header[i] for i in kept], [[_cell(row[i]) for i in kept] for row in rows])


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


def _name(summary: Summary) -> str:
    return f"{summary.play} {summary.mode}"
