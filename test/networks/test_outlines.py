import pytest
import torch
import torch.nn.functional as F

from vfss_ros.networks.outlines import decide, weigh_masks

THING, WALL, UNLISTED = 1, 2, 3


def columns(start, stop, side=16):
    return ((torch.arange(side) >= start) & (torch.arange(side) < stop)).expand(side, side).float()


def outline(masks, *, rest=WALL, least=0.1, dtype=torch.float32):
    """A thing has the left 10 of 16 columns, the last 4 narrowly. Return the middle row."""
    thing = 0.6 * columns(0, 10) + 0.3 * columns(0, 6) + 0.15 * columns(10, 16)
    dots = thing[..., None] * torch.eye(4)[THING] + (0.95 - thing)[..., None] * torch.eye(4)[rest]
    logits = torch.stack([20 * columns(*mask, side=8) - 10 for mask in masks])
    regions = F.pad(columns(0, 10)[None], (0, 0, 0, 0, 0, 1))
    both = logits.expand(2, -1, -1, -1), torch.ones(2, len(masks)), regions
    evidence = weigh_masks(*(each.to(dtype) for each in both))
    threshold = torch.tensor([least], dtype=dtype)
    slots, confidence = decide(dots.to(dtype), threshold, torch.tensor([THING, 0]), evidence)
    return slots[32, 2::4].tolist(), confidence[8].tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("width", [8, 12])
def test_a_border_moves_to_the_mask_that_is_most_like_the_region(width, dtype):
    slots, _ = outline([(0, 1), (0, width // 2), (2, 8)], dtype=dtype)
    assert slots == [THING] * width + [WALL] * (16 - width)


def test_a_mask_of_something_else_moves_nothing():
    assert outline([(4, 8)])[0] == [THING] * 10 + [WALL] * 6


def test_what_a_listed_thing_gives_up_is_unlabelled():
    slots, confidence = outline([(0, 4)], rest=UNLISTED)
    assert slots == [THING] * 8 + [0] * 8
    assert not any(confidence[9:])


def test_a_seam_between_two_masks_goes_to_no_third_name():
    dots = torch.zeros(16, 16, 5)
    dots[:, :8, 1], dots[:, 8:, 2], dots[..., 3] = 0.7, 0.7, 0.2
    evidence = torch.stack([columns(0, 7) - columns(7, 8), columns(8, 16)])
    slots, _ = decide(dots, torch.zeros(1), torch.tensor([1, 2]), evidence)
    assert slots.unique().tolist() == [1, 2]


def test_agreement_raises_no_confidence():
    slots, confidence = outline([(0, 5)], least=0.7)
    assert slots == [THING] * 6 + [0] * 4 + [WALL] * 6
    assert confidence[0] == pytest.approx(0.9 * 255, abs=1)
