"""SAM 2.1 draws each large region again, and the borders of a mask move to where it agrees."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Sam2Model

from vfss_ros.model_store.sources import SAM
from vfss_ros.networks.pixels import Standardise, blank_image, bytes_to_batch
from vfss_ros.networks.refinement import double_labels
from vfss_ros.networks.weights import load_pretrained
from vfss_ros.profiles import PROFILES, PROMPT_POINTS

_DOUBTFUL, _AGREED = 0.4, 0.75
"""The IoU of a region and SAM's mask at which that begins to count, and counts in full."""
_EVIDENCE = 2.5
"""The logits that a name gains inside such a mask, and loses in the rest of its region."""
_LEAST_INSIDE = 0.02
"""The probability that a name has inside such a mask at least."""


class Outliner(nn.Module):
    """Moves borders, and brings in no name. SAM sees the tracker's image, which must be square."""

    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile, self.standardise = PROFILES[profile], Standardise()
        self.side, _ = self.profile.tracker_size
        self.sam = load_pretrained(Sam2Model, SAM, self._set_size)

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        half, count = self.side // 2, self.profile.outlined
        return (
            blank_image(self.profile.tracker_size),
            torch.zeros(half, half, self.profile.slots),
            torch.zeros(1),
            torch.zeros(half, half, dtype=torch.uint8),
            torch.zeros(count, dtype=torch.int64),
            torch.zeros(count, 4),
            torch.zeros(count, PROMPT_POINTS, 2),
        )

    def forward(
        self, image: Tensor, dots: Tensor, least: Tensor, *prompts: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return slots and confidence as `StillRefiner` does, from its `dots` and `Prompts`."""
        numbers, slots, boxes, points = prompts
        each = torch.arange(1, self.profile.outlined + 1, device=numbers.device)
        regions = (numbers.long() == each[:, None, None]).to(dots.dtype)
        answer = self.sam(
            pixel_values=self.standardise(bytes_to_batch(image, self)),
            input_boxes=self.side * boxes[None],
            input_points=self.side * points[None],
        )
        evidence = weigh_masks(answer.pred_masks[0], answer.iou_scores[0], regions)
        return decide(dots, least, slots, evidence)

    def _set_size(self, config: Any) -> None:
        config.prompt_encoder_config.image_size = self.side
        config.vision_config.backbone_feature_sizes = [[self.side // n] * 2 for n in (4, 8, 16)]


def weigh_masks(masks: Tensor, qualities: Tensor, regions: Tensor) -> Tensor:
    """Return how far each pixel is in or out of each region, from 1 to -1, or 0 if unknown.

    Args:
        masks: SAM's `(regions, choices, height / 2, width / 2)` logits.
        qualities: its own guess of each one's IoU.
        regions: `(regions, height, width)` of 0 and 1.
    """
    inside, shares = (masks > 0).to(masks.dtype), F.avg_pool2d(regions[:, None], 2)
    # Sums would overflow in half precision.
    both, either = (inside * shares).mean((2, 3)), torch.maximum(inside, shares).mean((2, 3))
    overlaps = both / (either + 1e-4)
    choice = (overlaps * qualities).argmax(1, keepdim=True)
    chosen = (torch.arange(masks.shape[1], device=masks.device) == choice).to(masks.dtype)
    agreement = ((overlaps - _DOUBTFUL) / (_AGREED - _DOUBTFUL)).clamp(0, 1)
    weights = (chosen * agreement * qualities).sum(1)[:, None, None]
    # SAM's masks often end just short of the image's rim.
    inner = (chosen[..., None, None] * masks).sum(1)[:, 1:-1, 1:-1]
    logits = _doubled(F.pad(inner, (1, 1, 1, 1), mode="replicate"))
    return weights * (logits / 2).tanh() * torch.maximum(regions, (logits > 0).to(regions.dtype))


def decide(dots: Tensor, least: Tensor, slots: Tensor, evidence: Tensor) -> tuple[Tensor, Tensor]:
    """Let the `slots` of regions, with their `evidence`, compete with each pixel's best other.

    The confidence stays that of the best slot before, since SAM says nothing about names.
    """
    count = dots.shape[-1]
    is_slot = (slots[:, None] == torch.arange(count, device=slots.device)).to(dots.dtype)
    other, other_slots = (dots * (1 - is_slot.amax(0))).max(-1)
    evidence = (is_slot @ is_slot.T @ evidence.flatten(1)).view_as(evidence)  # Summed by name.
    before = torch.cat([other[None], dots.index_select(-1, slots).permute(2, 0, 1)])
    evidence, best = F.pad(evidence, (0, 0, 0, 0, 1, 0)), before.amax(0)
    after = (before + _LEAST_INSIDE * (evidence > 0).to(dots)) * (_EVIDENCE * evidence).exp()
    winners = _doubled(after * torch.maximum(_support(after), (before >= best).to(dots))).argmax(0)

    unprompted, sure = F.interpolate(
        torch.stack([other_slots.to(best), (best >= least).to(best)])[None], scale_factor=2.0
    )[0]
    labels = torch.where(winners > 0, F.pad(slots.to(best), (1, 0))[winners], unprompted) * sure
    labels = labels * (labels < count - 1)
    confidence = (255 * best * (F.max_pool2d(labels[None], 2)[0] > 0)).round().clamp(0, 255)
    return double_labels(labels[None])[0].to(torch.uint8), confidence.to(torch.uint8)


def _support(scores: Tensor) -> Tensor:
    """Return 1 where a channel leads in half of the pixels around, and much less elsewhere.

    Without this, a third name would take the seam that two of SAM's masks leave between them.
    """
    leads = (scores >= scores.amax(0)).to(scores)
    return (2 * F.avg_pool2d(leads[None], 5, 1, 2, count_include_pad=False)[0]).clamp(max=1) ** 3


def _doubled(maps: Tensor) -> Tensor:
    return F.interpolate(maps[None], scale_factor=2.0, mode="bilinear")[0]
