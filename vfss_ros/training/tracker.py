"""The tracker's loss: from a keyframe's blobby scores, recover the true labels of both frames."""

import functools
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.networks.tracker import FrameFeatures, Tracker, dots_to_image
from vfss_ros.training.clips import IGNORE, SLOTS, draw_clip
from vfss_ros.training.loop import Recipe, fit, save_weights

RECIPE = Recipe(steps=2000, batch_size=8, learning_rate=1e-3, weight_decay=0.02)


def train(dataset: Dataset, recipe: Recipe, out: Path, *, workers: int) -> None:
    """Write `tracker.safetensors` to `out`."""
    torch.manual_seed(recipe.seed)
    network = Tracker(pretrained_trunk=True)
    loss = TrackerLoss(network).to(memory_format=torch.channels_last)
    draw = functools.partial(draw_clip, dataset.samples)
    fit(loss, draw, recipe, out / "tracker.checkpoint", workers=workers)
    save_weights(network, out / "tracker.safetensors")


class TrackerLoss(nn.Module):
    """Takes a batch of `Clip`s."""

    def __init__(self, network: Tracker) -> None:
        """Train `network` in place."""
        super().__init__()
        self.network = network.eval()  # A few hundred photos would spoil the batch statistics.

    def forward(
        self, images: Tensor, labels: Tensor, coarse: Tensor, true_motion: Tensor
    ) -> Tensor:
        """Return the mean loss."""
        network = self.network
        both = network.encode(images.transpose(0, 1).flatten(0, 1) / 255)
        old, new = (
            FrameFeatures(*halves) for halves in zip(*(part.chunk(2) for part in both), strict=True)
        )
        smoothed = network.smooth(old, coarse)
        motion = network.motion(new.keys, old.keys)
        propagated = network.propagate(new.keys, old.keys, smoothed.detach(), motion)

        old_labels, new_labels = labels.long().unbind(1)
        shown = F.pad(coarse.amax((2, 3)) > 0.5, (0, IGNORE + 1 - SLOTS))
        was_shown = shown.gather(1, new_labels.flatten(1)).view_as(new_labels)
        new_labels = torch.where(was_shown | (new_labels == IGNORE), new_labels, 0)
        return (
            _balanced_nll(dots_to_image(network.upsample(old, smoothed), old), old_labels)
            + _balanced_nll(dots_to_image(network.upsample(new, propagated), new), new_labels)
            + 0.5 * (motion - true_motion).abs().mean()
        )


def _balanced_nll(scores: Tensor, labels: Tensor) -> Tensor:
    """Weigh a region by the root of its area, so that small things are not smoothed away."""
    labels = labels.flatten(1)
    known = labels != IGNORE
    right = scores.flatten(1, 2).gather(2, (labels * known)[..., None])[..., 0]
    areas = right.new_zeros(len(labels), IGNORE + 1).scatter_add(1, labels, torch.ones_like(right))
    weights = known / (areas.gather(1, labels) + 50).sqrt()
    losses = -(right + 0.01).log() * weights
    return (losses.sum(1) / weights.sum(1).clamp(min=1)).mean()
