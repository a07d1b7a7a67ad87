"""The tracker as two graphs that end in a picture of slots: one for stills, one for streams."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.pixels import blank_image, bytes_to_batch
from vfss_ros.networks.tracker import Look, Tracker, dots_to_image, resample
from vfss_ros.networks.weights import load_shipped
from vfss_ros.runtime.profiles import KEY_CHANNELS, PROFILES


class _Painter(nn.Module):
    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile = PROFILES[profile]
        self.tracker = load_shipped(Tracker(), "tracker")

    def finish(self, look: Look, scores: Tensor, least: Tensor) -> tuple[Tensor, Tensor]:
        """Return slots at twice the tracker's size, 0 below `least`, and confidence at half."""
        best, slots = self.tracker.paint(look, scores).max(-1)
        best = dots_to_image(best, look)[0]
        slots = dots_to_image(slots.to(best.dtype), look)[0] * (best >= least)
        confidence = (255 * best * (slots > 0)).round().clamp(0, 255)
        return double_labels(double_labels(slots)).to(torch.uint8), confidence.to(torch.uint8)


class StillPainter(_Painter):
    """Lays an image's own scores onto its edges."""

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        scores = torch.zeros(1, self.profile.slots, *self.profile.cells[::-1])
        return blank_image(self.profile.tracker_size), scores, torch.zeros(1)

    def forward(self, image: Tensor, scores: Tensor, least: Tensor) -> tuple[Tensor, Tensor]:
        """Return slots and confidence."""
        look = self.tracker.look(bytes_to_batch(image, self))
        return self.finish(look, self.tracker.settle(look.keys, resample(scores, look.keys)), least)


class MovingPainter(_Painter):
    """Lays a keyframe's scores onto a later frame."""

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        columns, rows = self.profile.places
        return (
            blank_image(self.profile.tracker_size),
            torch.zeros(1, KEY_CHANNELS, rows, columns),
            torch.zeros(1, rows * columns, self.profile.slots),
            torch.zeros(1),
        )

    def forward(
        self, image: Tensor, old_keys: Tensor, old_scores: Tensor, least: Tensor
    ) -> tuple[Tensor, ...]:
        """Return slots, confidence, the share of the view that is new, its keys and its scores."""
        look = self.tracker.look(bytes_to_batch(image, self))
        motion = self.tracker.motion(look.keys, old_keys)
        scores = self.tracker.follow(look.keys, old_keys, old_scores, motion)
        return *self.finish(look, scores, least), scores[..., 0].mean(), look.keys, scores


def double_labels(labels: Tensor) -> Tensor:
    """Double a label map's size, cutting the corners of its steps as pixel-art scalers do."""
    padded = F.pad(labels[None], (1, 1, 1, 1), mode="replicate")[0]
    up, down, left, right = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    at_edge = (up != down) & (left != right)
    rows = [
        torch.stack([torch.where(at_edge & (y == x), y, labels) for x in (left, right)], -1)
        for y in (up, down)
    ]
    return torch.stack(rows, 1).reshape(2 * labels.shape[0], -1)
