"""The tracker as graphs, which lay scores onto a still, a keyframe, or a frame after it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.pixels import blank_image, bytes_to_batch
from vfss_ros.networks.tracker import FrameFeatures, Tracker, dots_to_image
from vfss_ros.networks.weights import load_shipped
from vfss_ros.profiles import KEY_CHANNELS, PROFILES


class _Refiner(nn.Module):
    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile = PROFILES[profile]
        self.tracker = load_shipped(Tracker(), "tracker")

    def examples(self) -> tuple[Tensor, ...]:
        """Return an image and its scores."""
        scores = torch.zeros(1, self.profile.slots, *self.profile.cells[::-1])
        return blank_image(self.profile.tracker_size), scores

    def smooth(self, features: FrameFeatures, grid: Tensor) -> Tensor:
        """Smooth harder than in training, since real halos are wider than made ones."""
        # Smoothing wears small regions away, so they get a slight head start.
        lifted = grid / (grid.mean((2, 3), keepdim=True) + 0.003) ** 0.15
        lifted = lifted * (grid.sum(1, keepdim=True) / (lifted.sum(1, keepdim=True) + 1e-4))
        return self.tracker.smooth(features, lifted, steps=3, texture=0.2)

    def to_dots(self, features: FrameFeatures, scores: Tensor, least: Tensor) -> Tensor:
        """Upsample. The last slot fades with `least`, so that 0 gives every pixel a name."""
        names, unlisted = scores[..., :-1], scores[..., -1:] * (least / 0.1).clamp(max=1)
        return self.tracker.upsample(features, torch.cat([names, unlisted], -1))

    def to_slots(
        self, features: FrameFeatures, dots: Tensor, least: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return slots at twice the tracker's size, 0 below `least`, and confidence at half.

        Where the last slot leads, something that is not listed fits best, and the slot is 0 too.
        """
        best, slots = dots.max(-1)
        best, slots = dots_to_image(best, features), dots_to_image(slots.to(best.dtype), features)
        slots = slots * ((best >= least) & (slots < self.profile.slots - 1))
        confidence = (255 * best * (slots > 0)).round().clamp(0, 255)
        return double_labels(double_labels(slots)).to(torch.uint8), confidence.to(torch.uint8)


class StillRefiner(_Refiner):
    """Lays an image's own scores onto its edges."""

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return *super().examples(), torch.zeros(1)

    def forward(self, image: Tensor, scores: Tensor, least: Tensor) -> tuple[Tensor, ...]:
        """Return slots, confidence, and `(height, width, slots)` scores at the latter's size."""
        features = self.tracker.encode(bytes_to_batch(image, self))
        dots = self.to_dots(features, self.smooth(features, scores), least)
        slots, confidence = self.to_slots(features, dots, least)
        return slots[0], confidence[0], dots_to_image(dots, features)[0]


class ReferenceEncoder(_Refiner):
    """Makes what `MaskPropagator` needs of a keyframe."""

    def forward(self, image: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Return the keys of its places, and their scores."""
        features = self.tracker.encode(bytes_to_batch(image, self))
        return features.keys, self.smooth(features, scores)


class MaskPropagator(_Refiner):
    """Lays a keyframe's scores onto a later frame, for a batch of cameras."""

    def examples(self, batch: int = 1) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        columns, rows = self.profile.places
        return (
            blank_image(self.profile.tracker_size).repeat(batch, 1, 1, 1),
            torch.zeros(batch, KEY_CHANNELS, rows, columns),
            torch.zeros(batch, rows * columns, self.profile.slots),
            torch.zeros(1),
        )

    def forward(
        self, images: Tensor, old_keys: Tensor, old_scores: Tensor, least: Tensor
    ) -> tuple[Tensor, ...]:
        """Return slots, confidence, the share of the view that is new, and its scores."""
        features = self.tracker.encode(bytes_to_batch(images, self))
        motion = self.tracker.motion(features.keys, old_keys)
        scores = self.tracker.propagate(features.keys, old_keys, old_scores, motion)
        dots = self.to_dots(features, scores, least)
        return *self.to_slots(features, dots, least), scores[..., 0].mean(1), scores


def double_labels(labels: Tensor) -> Tensor:
    """Double a batch of label maps. The higher label fills the corners of steps, to a slope."""
    padded = F.pad(labels, (1, 1, 1, 1), mode="replicate")
    up, down = padded[:, :-2, 1:-1], padded[:, 2:, 1:-1]
    left, right = padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]
    at_edge = (up != down) & (left != right)
    corners = [
        torch.where(at_edge & (y == x) & (y > labels), y, labels)
        for y in (up, down)
        for x in (left, right)
    ]
    return F.pixel_shuffle(torch.stack(corners, 1), 2)[:, 0]
