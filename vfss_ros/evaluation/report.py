"""A page of HTML that needs no other file: tables, the threshold plot and the worst images."""

import base64
import io
from collections.abc import Sequence

import jinja2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.evaluation.runs import Case, Run
from vfss_ros.evaluation.summary import Summary
from vfss_ros.evaluation.tables import class_table, overview_tables
from vfss_ros.overlay import draw_overlay
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import NamedClass, Vocabulary

PICTURE_SIZE = (1280, 640)


def plot_sweep(summaries: Sequence[Summary]) -> bytes:
    """Return a PNG of soft mIoU against the assignment threshold, with a line for each run."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for summary in summaries:
        if summary.part == "all":
            mious = np.array(list(summary.sweep.values()), float)
            axes.plot(list(summary.sweep), mious, "o-", label=f"{summary.play} {summary.mode}")
    axes.set(xlabel="assignment threshold (Sentence-BERT cosine)", ylabel="soft mIoU")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


def render_html(
    dataset: Dataset, runs: Sequence[Run], summaries: Sequence[Summary], sweep_png: bytes
) -> str:
    """Return the report."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vfss_ros", "evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    whole = [summary for summary in summaries if summary.part == "all"]
    return environment.get_template("report.html").render(
        dataset=dataset,
        tables=overview_tables(summaries),
        sweep_png=sweep_png,
        runs=zip(runs, map(class_table, whole), strict=True),
        picture=lambda case: _draw_case(case, dataset.class_names),
    )


def _draw_case(case: Case, class_names: Sequence[str]) -> bytes:
    """Return a JPEG of the labels beside the prediction."""
    image, labels = case.sample.read()
    classes = tuple(
        NamedClass(index + 1, name, "", score=1.0, active=True, first_seen=0.0, last_seen=0.0)
        for index, name in enumerate(class_names)
    )
    mask = (labels + 1).astype(np.uint16)
    truth = Segmentation(mask, case.segmentation.confidence, Vocabulary(classes))
    pair = Image.fromarray(np.hstack([draw_overlay(image, s) for s in (truth, case.segmentation)]))
    pair.thumbnail(PICTURE_SIZE)
    pair.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()
