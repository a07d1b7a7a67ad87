"""What is worked out once for each photo, and kept in a file: its features, and its wording.

The processes of a run take turns at a folder, so only the first does the work.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from vfss_ros.evaluation.datasets import Sample
from vfss_ros.files import atomic_path
from vfss_ros.lexicon.wording import Wording
from vfss_ros.networks.catseg.towers import Features


def keep_features(
    folder: Path, samples: Sequence[Sample], look: Callable[[Sample], Features]
) -> None:
    """Write the features that `folder` lacks, in half precision."""
    for sample, path in _missing(folder, samples, ".safetensors"):
        grids = {str(index): grid.half().contiguous() for index, grid in enumerate(look(sample))}
        with atomic_path(path) as partial:
            save_file(grids, partial)


def read_features(folder: Path, sample: Sample) -> list[Tensor]:
    """Return what `keep_features` wrote."""
    grids = load_file(_file(folder, sample, ".safetensors"))
    return [grids[index].float() for index in sorted(grids)]


def keep_wordings(
    folder: Path, samples: Sequence[Sample], describe: Callable[[Sample], Wording]
) -> list[Wording]:
    """Return each sample's wording. Only one that `folder` lacks is asked for."""
    for sample, path in _missing(folder, samples, ".json"):
        answer = json.dumps(asdict(describe(sample)))
        with atomic_path(path) as partial:
            partial.write_text(answer)
    kept = (json.loads(_file(folder, sample, ".json").read_bytes()) for sample in samples)
    return [Wording(w["caption"], {k: tuple(v) for k, v in w["adjectives"].items()}) for w in kept]


def _missing(folder: Path, samples: Sequence[Sample], suffix: str) -> Iterator[tuple[Sample, Path]]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        pairs = [(s, path) for s in samples if not (path := _file(folder, s, suffix)).exists()]
        yield from tqdm(pairs, folder.parent.name, disable=not pairs)


def _file(folder: Path, sample: Sample, suffix: str) -> Path:
    return folder / (hashlib.sha256(bytes(sample.image_path.resolve())).hexdigest()[:32] + suffix)
