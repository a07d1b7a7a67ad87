"""A page of HTML that needs no other file: tables, a plot and the worst images."""

import base64
import io
from collections.abc import Sequence

import jinja2
import numpy as np
from PIL import Image

from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.evaluation.reports.tables import Table, class_table
from vfss_ros.evaluation.runs import Case, Run
from vfss_ros.evaluation.summary import Summary
from vfss_ros.overlay import draw_overlay
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import NamedClass, Vocabulary

PICTURE_SIZE = (1280, 640)


def render_html(
    dataset: Dataset, tables: Sequence[Table], plot: bytes, runs: Sequence[tuple[Run, Summary]]
) -> str:
    """Return the report, with the classes and the worst images of each of `runs`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vfss_ros.evaluation", "reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("page.html").render(
        dataset=dataset,
        tables=tables,
        plot=plot,
        runs=[(run, class_table(summary)) for run, summary in runs],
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
