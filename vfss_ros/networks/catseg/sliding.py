"""Sliding-window inference: four overlapping crops of a square, and the whole image."""

import torch
import torch.nn.functional as F
from torch import Tensor

SQUARE, CROP = 640, 384
_LONGEST_SIDE = 2560


def views(image: Tensor) -> Tensor:
    """Turn `(height, width, 3)` bytes into `(5, CROP, CROP, 3)`: the crops, then the whole."""
    height, width = image.shape[:2]
    scale = min(SQUARE / min(height, width), _LONGEST_SIDE / max(height, width))
    size = max(1, round(height * scale)), max(1, round(width * scale))
    planes = image.permute(2, 0, 1).float()
    planes = F.interpolate(planes[None], size, mode="bilinear", antialias=True)[0].round()
    square = resize(planes, (SQUARE, SQUARE))
    crops = [square[:, rows, columns] for rows, columns in _crops(SQUARE)]
    return torch.stack([*crops, resize(planes, (CROP, CROP))]).permute(0, 2, 3, 1)


def blend(logits: Tensor, side: int = SQUARE) -> Tensor:
    """Turn the views' `(5, names, height, width)` into `(names, side, side)` probabilities."""
    crop = side * CROP // SQUARE
    total, count = logits.new_zeros(logits.shape[1], side, side), logits.new_zeros(side, side)
    for view, (rows, columns) in zip(logits[:-1], _crops(side), strict=True):
        total[:, rows, columns] += resize(view, (crop, crop)).sigmoid()
        count[rows, columns] += 1
    whole = resize(resize(logits[-1], (crop, crop)).sigmoid(), (side, side))
    return total.div_(count).add_(whole).div_(2)


def resize(planes: Tensor, size: tuple[int, int]) -> Tensor:
    """Resize `(planes, height, width)` bilinearly."""
    return F.interpolate(planes[None], size, mode="bilinear")[0]


def _crops(side: int) -> list[tuple[slice, slice]]:
    crop = side * CROP // SQUARE
    ends = slice(crop), slice(side - crop, side)
    return [(rows, columns) for rows in ends for columns in ends]
