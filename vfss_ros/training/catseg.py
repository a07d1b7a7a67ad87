"""Fitting CAT-Seg to COCO-Stuff. The defaults are the paper's."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn

from vfss_ros.engines.devices import open_engine
from vfss_ros.evaluation.datasets import IGNORE, Dataset, Sample
from vfss_ros.lexicon.entries import built_in_entries
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.lexicon.wording import Wording
from vfss_ros.models import Models
from vfss_ros.networks.catseg.architecture import BackboneName
from vfss_ros.networks.catseg.models import CatSeg
from vfss_ros.networks.catseg.sliding import CROP, resize
from vfss_ros.networks.catseg.towers import Features
from vfss_ros.profiles import PROFILES
from vfss_ros.segmentation import catseg_files
from vfss_ros.settings import Settings
from vfss_ros.training import coco_names
from vfss_ros.training.catseg_caches import keep_features, keep_wordings
from vfss_ros.training.catseg_examples import Examples
from vfss_ros.training.loop import Recipe, fit


@dataclass(frozen=True)
class CatSegRecipe(Recipe):
    """The further fields are options of `vfss train catseg`."""

    backbone: BackboneName = "base"
    profile: str = "accurate"
    frozen: bool = False
    true_labels: bool = False
    text: str = "plain"
    vlm_model: str = Settings().vlm_model


_TIMEOUT = 600.0
"""Seconds for one description. A busy machine must not cut it short, and so change the run."""
RECIPE = CatSegRecipe(
    steps=80_000,
    batch_size=4,
    learning_rate=2e-4,
    weight_decay=1e-4,
    warmup=0.0,
    gradient_norm=0.01,
    backbone_rate=0.01,
)


def train(dataset: Dataset, recipe: CatSegRecipe, out: Path, *, workers: int) -> None:
    """Write `catseg.safetensors` to `out`."""
    device = Accelerator().device  # From here on, `cuda` means this process's own GPU.
    engine = open_engine("auto")
    space = EmbeddingSpace(built_in_entries(), engine)
    settings = Settings(text=recipe.text, vlm_model=recipe.vlm_model, vlm_seconds=_TIMEOUT)
    models = Models(settings, PROFILES[recipe.profile], engine, space)
    design = catseg_files.Design(backbone=recipe.backbone, frozen=recipe.frozen, text=recipe.text)
    torch.manual_seed(recipe.seed)
    model = catseg_files.build(design, models)
    loss = CatSegLoss(model, models, frozen=recipe.frozen).to(device)

    names = [coco_names.phrase(label) for label in dataset.class_names]
    clip, (columns, rows) = recipe.backbone != "default", models.profile.cells
    features = out / "features" / (recipe.backbone if clip else recipe.profile)
    if recipe.frozen:
        keep_features(features, dataset.samples, loss.look)
    examples = Examples(
        dataset.samples,
        _wordings(dataset, names, models, out),
        names,
        image_size=(CROP, CROP) if clip else models.profile.encoder_size,
        label_size=(CROP, CROP) if clip else (2 * columns, 2 * rows),
        features=features if recipe.frozen else None,
        cropped_cells=2 * model.architecture.window,
        true_labels=recipe.true_labels,
    )
    fit(
        loss,
        examples.draw,
        recipe,
        out / "catseg.checkpoint",
        collate=examples.collate,
        backbone=model.towers,
        workers=workers,
    )
    catseg_files.save(model, design, out / "catseg.safetensors")


class CatSegLoss(nn.Module):
    """Binary cross-entropy for each pixel and phrase. An unlabelled pixel is none of them."""

    def __init__(self, model: CatSeg, models: Models, *, frozen: bool) -> None:
        super().__init__()
        self.model, self._models, self._frozen = model, models, frozen

    def forward(
        self, inputs: list[Tensor], labels: Tensor, phrases: list[str], caption: str
    ) -> Tensor:
        """Return the loss of one `LossInput`."""
        towers = self.model.towers
        features = (
            towers.encode_images(inputs[0][None])[0] if towers and not self._frozen else inputs
        )
        texts = [*phrases, caption] if caption else phrases
        vectors = towers.encode_text(texts) if towers else self._models.space.vectors_of(texts)
        vectors = torch.as_tensor(vectors, device=labels.device)
        logits = self.model(features, vectors[: len(phrases)], vectors[-1] if caption else None)
        truth = labels == torch.arange(len(phrases), device=labels.device)[:, None, None]
        height, width = labels.shape
        return F.binary_cross_entropy_with_logits(resize(logits, (height, width)), truth.float())

    def look(self, sample: Sample) -> Features:
        """Return the frozen backbone's features of a whole photo."""
        view = self._models.view(sample.read()[0])
        if not (towers := self.model.towers):
            return [torch.as_tensor(view.cells).unflatten(0, self._models.profile.cells[::-1])]
        image = torch.as_tensor(self._models.engine.resize(view.pixels, (CROP, CROP)))
        return towers.encode_images(image[None])[0]


def _wordings(dataset: Dataset, names: list[str], models: Models, out: Path) -> list[Wording]:
    """Have each photo and its true classes described, as `models.settings.text` asks."""
    settings = models.settings
    if settings.text == "plain":
        return [Wording()] * len(dataset.samples)
    from vfss_ros.tagging.describer import Describer

    describer = functools.cache(lambda: Describer(models))

    def describe(sample: Sample) -> Wording:
        image, labels = sample.read()
        return describer().describe(image, [names[i] for i in np.unique(labels) if i != IGNORE])

    folder = out / "wordings" / f"{settings.text}-{Path(settings.vlm_model).name}"
    wordings = keep_wordings(folder, dataset.samples, describe)
    if settings.text != "class_adjectives":
        return wordings
    shared = {name: words for each in wordings for name, words in each.adjectives.items()}
    return [Wording(adjectives=shared)] * len(wordings)
