"""Summaries as tables of text, for the terminal and the HTML report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from vfss_ros.evaluation.summary import THRESHOLDS, Summary

MIOU_HEADER = ["hard", "soft", "soft, seen", "soft, unseen"]


@dataclass(frozen=True)
class Table:
    """A title, column headings, and rows of formatted cells."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def print(self) -> None:
        """Print the table on standard output."""
        from rich import box, console, table

        columns = (table.Column(heading, justify="right") for heading in self.header)
        printed = table.Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
        for row in self.rows:
            printed.add_row(*row)
        console.Console(markup=False, width=120).print(self.title, printed)


def overview_tables(summaries: Sequence[Summary]) -> list[Table]:
    """Return the tables that compare the runs."""
    whole = [summary for summary in summaries if summary.part == "all"]
    tables = [
        make_table(
            "mIoU",
            ["run", "part", "images", *MIOU_HEADER, "edges", "small"],
            [[s.name, s.part, s.images, *mious(s), s.edges, s.small] for s in summaries],
        ),
        make_table(
            "Tagger, per image",
            ["run", "part", "match", "recall", "false positives", "false negatives"],
            [
                [s.name, s.part, match, *astuple(scores.tagger)]
                for s in summaries
                for match, scores in (("hard", s.hard), ("soft", s.soft))
                if s.mode == "own"
            ],
        ),
        sweep_table(
            "Soft mIoU by assignment threshold", {s.name: s for s in whole if s.mode == "own"}
        ),
        make_table(
            "Pixel accuracy (and share of pixels) by confidence",
            ["run", "no name", *(f"{b.low:g}-{b.high:g}" for b in whole[0].confidence)],
            [
                [s.name, f"({_cell(s.unlabelled)})"]
                + [f"{_cell(band.accuracy)} ({_cell(band.share)})" for band in s.confidence]
                for s in whole
            ],
        ),
        make_table(
            "Speed",
            ["run", "seconds an image", "mask age, frames"],
            [
                [s.name, f"{seconds:.3f}", s.mask_age_frames if s.play == "live" else None]
                for s in whole
                if (seconds := s.seconds_per_image) is not None
            ],
        ),
    ]
    return [table for table in tables if len(table.header) > 1]


def mious(summary: Summary) -> list[float | None]:
    """Return the cells under `MIOU_HEADER`."""
    return [summary.hard.miou, summary.soft.miou, summary.soft.seen_miou, summary.soft.unseen_miou]


def sweep_table(title: str, columns: Mapping[str, Summary]) -> Table:
    """Return soft mIoU at each assignment threshold."""
    rows = [[t, *(summary.sweep[t] for summary in columns.values())] for t in THRESHOLDS]
    return make_table(title, ["threshold", *columns], rows)


def class_table(summary: Summary) -> Table:
    """Return the IoU of each class, worst first."""
    classes = sorted(summary.classes, key=lambda scores: scores.soft_iou)
    words = {True: "yes", False: "no", None: None}
    return make_table(
        "IoU by class",
        ["class", "seen", "hard", "soft"],
        [[known.name, words[known.seen], known.hard_iou, known.soft_iou] for known in classes],
    )


def make_table(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> Table:
    """Format `rows`, leaving out the columns that hold nothing."""
    kept = [index for index in range(len(header)) if any(row[index] is not None for row in rows)]
    return Table(title, [header[i] for i in kept], [[_cell(row[i]) for i in kept] for row in rows])


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)
