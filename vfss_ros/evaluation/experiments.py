"""The paper's experiments: variants of the settings, each run in the same modes."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vfss_ros.errors import VfssError
from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.evaluation.matching import Matcher
from vfss_ros.evaluation.modes import Mode
from vfss_ros.evaluation.runs import evaluate
from vfss_ros.evaluation.summary import Summary, summarise
from vfss_ros.pipeline import Pipeline
from vfss_ros.settings import Settings

DROPPED = (0.1, 0.2, 0.4, 0.6, 0.8)
ADDED = (1, 2, 5, 10, 20)

_USUAL_VARIANTS = {
    "taggers": ("lexicon", "cased", "vlm"),
    "text": ("plain", "class_adjectives", "instance_adjectives"),
}
_USUAL_MODES = {"taggers": ("own",), "labels": ("list", "true", "own"), "text": ("true",)}
_TAGGER_FILES = {
    "lexicon": "lexicon",
    "ram": "ram_model",
    "cased": "cased_database",
    "vlm": "vlm_model",
}


@dataclass(frozen=True)
class Result:
    """One variant in one mode, on all the images and on each half."""

    variant: str
    mode: Mode
    parts: list[Summary]

    @property
    def whole(self) -> Summary:
        """The figures of all the images."""
        return self.parts[0]


def read_variants(experiment: str, given: Sequence[str], base: Settings) -> dict[str, Settings]:
    """Name the settings of each `NAME` or `NAME=MODEL`: by NAME alone, unless two share it."""
    texts = list(dict.fromkeys(given or _USUAL_VARIANTS.get(experiment, [base.chosen_segmenter])))
    names = [text.partition("=")[0] for text in texts]
    return {
        name if names.count(name) == 1 else text: Settings(
            **base.model_dump() | _changes(experiment, text)
        )
        for name, text in zip(names, texts, strict=True)
    }


def choose_modes(experiment: str, given: Sequence[str], seed: int) -> list[Mode]:
    """Return the `given` modes, or the experiment's usual ones."""
    if experiment != "errors":
        return [Mode(source) for source in given or _USUAL_MODES[experiment]]
    if given:
        raise VfssError("the experiment errors starts from the true classes, and takes no --modes")
    return [
        Mode("true", seed=seed),
        *(Mode("true", dropped=share, seed=seed) for share in DROPPED),
        *(Mode("true", added=count, seed=seed) for count in ADDED),
    ]


def compare(
    open_pipeline: Callable[[Settings], Pipeline],
    variants: dict[str, Settings],
    modes: Sequence[Mode],
    dataset: Dataset,
    matcher: Matcher,
    seen: Sequence[bool | None],
) -> list[Result]:
    """Run each variant in turn, so that only one's models are in memory.

    The later ones try an image first: a model that is missing must not waste hours of the others.
    """
    discovers = any(mode.source == "own" for mode in modes)
    classes = () if discovers else dataset.class_names[:1]
    for settings in list(variants.values())[1:]:
        open_pipeline(settings).segment(dataset.samples[0].image, classes)
        gc.collect()
    results = []
    for name, settings in variants.items():
        runs = evaluate(open_pipeline(settings), dataset, matcher, modes)
        results += [Result(name, r.mode, summarise(r, dataset.class_names, seen)) for r in runs]
        gc.collect()
    return results


def _changes(experiment: str, text: str) -> dict[str, str]:
    name, has_model, model = text.partition("=")
    if not name or (has_model and not model):
        raise VfssError(f"--compare takes NAME or NAME=MODEL, not {text!r}")
    if experiment == "taggers":
        if model and name not in _TAGGER_FILES:
            raise VfssError(f"--compare: {name!r} is none of {', '.join(_TAGGER_FILES)}")
        return {"tagger": name} | ({_TAGGER_FILES[name]: model} if model else {})
    trained = {"segmenter": "catseg", "catseg_model": model} if model else {}
    return {"text" if experiment == "text" else "segmenter": name} | trained
