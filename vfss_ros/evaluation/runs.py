"""Runs the pipeline over a dataset, in each mode and way of playing that is asked for."""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from tqdm import tqdm

from vfss_ros.errors import VfssError
from vfss_ros.evaluation import metrics
from vfss_ros.evaluation.datasets import IGNORE, Dataset, Sample
from vfss_ros.evaluation.matching import Matcher
from vfss_ros.evaluation.modes import Mode
from vfss_ros.evaluation.outlines import OutlineCounts, count_outlines
from vfss_ros.evaluation.playback import Answer, play_live, play_still, play_stream
from vfss_ros.pipeline import Pipeline
from vfss_ros.result import Segmentation

WORST_IMAGES = 6


@dataclass(frozen=True)
class Outcome:
    """What is kept of one image. `seconds` and `age` are those of its `Answer`."""

    tally: metrics.Tally
    outlines: OutlineCounts
    seconds: float | None
    age: int


@dataclass(frozen=True)
class Case:
    """An image with its prediction, and the share of its pixels that are right."""

    accuracy: float
    sample: Sample
    segmentation: Segmentation


@dataclass
class Run:
    """One pass over a dataset.

    Attributes:
        play: `stills`, `stream` or `live`.
        mode: where the names come from.
        outcomes: one for each sample, in order.
        worst: the images with the fewest pixels right, worst first.
    """

    play: str
    mode: Mode
    outcomes: list[Outcome] = field(default_factory=list)
    worst: list[Case] = field(default_factory=list)

    def record(self, sample: Sample, answer: Answer, matcher: Matcher) -> None:
        """Score `answer` as the prediction for `sample`."""
        tally = metrics.count(answer.segmentation, labels := sample.labels, matcher)
        outlines = count_outlines(metrics.soft_classes(answer.segmentation, matcher), labels)
        self.outcomes.append(Outcome(tally, outlines, answer.seconds, answer.age))
        if (accuracy := metrics.accuracy(tally)) is not None:
            cases = [*self.worst, Case(accuracy, sample, answer.segmentation)]
            self.worst = heapq.nsmallest(WORST_IMAGES, cases, key=lambda case: case.accuracy)


def evaluate(
    pipeline: Pipeline,
    dataset: Dataset,
    matcher: Matcher,
    modes: Sequence[Mode],
    plays: Collection[str] = ("stills",),
    fps: float = 1.0,
) -> list[Run]:
    """Return a run for each of `plays` and `modes`. Every file is checked before the first."""
    present = _survey(dataset, one_size=set(plays) != {"stills"})
    runs = [Run(play, mode) for play in plays for mode in modes]
    if stills := [run for run in runs if run.play == "stills"]:
        samples = tqdm(dataset.samples, "stills", disable=None)
        for number, sample in enumerate(samples):
            image = sample.image
            for run in stills:
                classes = run.mode.classes(dataset.class_names, present[number], number)
                answer = play_still(pipeline, image, classes)
                # Later modes reuse the image's features, so only the first one's time is true.
                timed = run is stills[0]
                run.record(sample, answer if timed else replace(answer, seconds=None), matcher)
    for run in runs:
        if run.play != "stills":
            classes = run.mode.classes(dataset.class_names, set().union(*present))
            with pipeline.stream(live=run.play == "live", classes=classes or ()) as stream:
                play = play_live if run.play == "live" else play_stream
                answers = play(stream, (sample.image for sample in dataset.samples), fps)
                samples = tqdm(dataset.samples, f"{run.play} {run.mode}", disable=None)
                for sample, answer in zip(samples, answers, strict=True):
                    run.record(sample, answer, matcher)
    return runs


def _survey(dataset: Dataset, *, one_size: bool) -> list[set[int]]:
    """Read every sample, and return the classes in each."""
    present, shapes = [], set()
    for sample in tqdm(dataset.samples, "checking", leave=False, disable=None):
        _, labels = sample.read()
        present.append(set(np.unique(labels).tolist()) - {IGNORE})
        shapes.add(labels.shape)
        if one_size and len(shapes) > 1:
            raise VfssError(f"{sample.image_path}: the frames of a sequence must have one size")
    if not any(present):
        raise VfssError("every pixel is ignored; check the first id and the ignored values")
    return present
