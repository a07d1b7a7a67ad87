"""The figures of a run, for all images and for each half. This is what the JSON holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from vfss_ros.evaluation import metrics
from vfss_ros.evaluation.matching import HARD, SOFT
from vfss_ros.evaluation.outlines import edge_score, small_score
from vfss_ros.evaluation.runs import Outcome, Run

PARTS = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
THRESHOLDS = [step / 10 for step in range(11)]


@dataclass(frozen=True)
class Scores:
    """The figures that depend on how names are matched. IoUs are in percent."""

    miou: float | None
    seen_miou: float | None
    unseen_miou: float | None
    tagger: metrics.TaggerScores


@dataclass(frozen=True)
class ClassScores:
    """A class that occurs in the labels. `seen` is None if no training classes were given."""

    name: str
    seen: bool | None
    hard_iou: float
    soft_iou: float


@dataclass(frozen=True)
class Summary:
    """One part of one run. `docs/development/evaluation.md` defines each figure."""

    play: str
    mode: str
    part: str
    images: int
    hard: Scores
    soft: Scores
    edges: float | None
    small: float | None
    accuracy: float | None
    unlabelled: float | None
    seconds_per_image: float | None
    mask_age_frames: float
    sweep: dict[float, float | None]
    confidence: list[metrics.Band]
    classes: list[ClassScores]

    @property
    def name(self) -> str:
        """The run's, such as `stills own`."""
        return f"{self.play} {self.mode}"


def summarise(run: Run, class_names: Sequence[str], seen: Sequence[bool | None]) -> list[Summary]:
    """Return a summary for each of `PARTS` that has images."""
    return [
        _summarise_part(run, part, outcomes, class_names, seen)
        for part, images in PARTS.items()
        if (outcomes := run.outcomes[images])
    ]


def _summarise_part(
    run: Run,
    part: str,
    outcomes: list[Outcome],
    class_names: Sequence[str],
    seen: Sequence[bool | None],
) -> Summary:
    tallies = [outcome.tally for outcome in outcomes]
    pooled = metrics.pool(tallies)
    ious = {threshold: metrics.class_ious(pooled, threshold) for threshold in (HARD, *THRESHOLDS)}
    seconds = [outcome.seconds for outcome in outcomes if outcome.seconds is not None]

    def scores(threshold: float) -> Scores:
        by_class = ious[threshold]
        return Scores(
            miou=metrics.mean(by_class.values()),
            seen_miou=metrics.mean(by_class[i] for i in by_class if seen[i] is True),
            unseen_miou=metrics.mean(by_class[i] for i in by_class if seen[i] is False),
            tagger=metrics.tagger_scores(tallies, threshold),
        )

    return Summary(
        play=run.play,
        mode=str(run.mode),
        part=part,
        images=len(outcomes),
        hard=scores(HARD),
        soft=scores(SOFT),
        edges=edge_score([outcome.outlines for outcome in outcomes]),
        small=small_score([outcome.outlines for outcome in outcomes]),
        accuracy=metrics.accuracy(pooled),
        unlabelled=metrics.unlabelled(pooled),
        seconds_per_image=median(seconds) if seconds else None,
        mask_age_frames=fmean(outcome.age for outcome in outcomes),
        sweep={threshold: metrics.mean(ious[threshold].values()) for threshold in THRESHOLDS},
        confidence=metrics.confidence_bands(pooled),
        classes=[
            ClassScores(class_names[i], seen[i], ious[HARD][i], ious[SOFT][i]) for i in ious[SOFT]
        ],
    )
