"""Assigns free names to a dataset's classes: by spelling, or else by Sentence-BERT."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfss_ros.model_store.sources import ModelSource

SENTENCE_BERT = ModelSource(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    (
        *("config.json", "model.safetensors", "modules.json", "sentence_bert_config.json"),
        *("tokenizer.json", "tokenizer_config.json", "1_Pooling/config.json"),
    ),
)
SEEN_SIMILARITY = 0.7

# Thresholds on `Match.similarity`.
HARD = math.inf
SOFT = 0.0

Embed = Callable[[list[str]], NDArray[np.float32]]


@dataclass(frozen=True)
class Match:
    """The nearest class, and the cosine with it: 0 at least, and infinite for one spelling."""

    index: int
    similarity: float


NO_MATCH = Match(0, -math.inf)


class Matcher:
    """Finds the class that is nearest to a name. `embed` returns a unit vector for each name."""

    def __init__(self, class_names: Sequence[str], embed: Embed) -> None:
        """Embed `class_names`. Of two classes with one name, the first gets the matches."""
        self._embed = embed
        self._classes = embed(list(class_names))
        self._matches = {name: Match(class_names.index(name), HARD) for name in class_names}

    def match(self, names: Sequence[str]) -> list[Match]:
        """Return the match of each of `names`."""
        if new := [name for name in names if name not in self._matches]:
            for name, cosines in zip(new, self._embed(new) @ self._classes.T, strict=True):
                self._matches[name] = Match(int(cosines.argmax()), max(SOFT, float(cosines.max())))
        return [self._matches[name] for name in names]


def find_seen(class_names: Sequence[str], trained: Sequence[str], embed: Embed) -> list[bool]:
    """Tell which classes mean much the same as a trained one. `wall-brick` also gives `wall`."""
    matcher = Matcher([*trained, *(name.split("-")[0] for name in trained)], embed)
    return [match.similarity >= SEEN_SIMILARITY for match in matcher.match(class_names)]


def load_sentence_model() -> Embed:
    """Return Sentence-BERT as an `Embed`."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(SENTENCE_BERT.folder()), device="cpu", local_files_only=True)
    return lambda names: np.asarray(
        model.encode(names, normalize_embeddings=True, show_progress_bar=False)
    )
