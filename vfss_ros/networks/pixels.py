"""From a camera's bytes to what pretrained networks expect."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Shift and scale `(batch, 3, height, width)` images from 0 to 1 by ImageNet's statistics."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), persistent=False)
        self.std = nn.Buffer(torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        """Return images of the same shape."""
        return (images - self.mean) / self.std


def bytes_to_batch(image: Tensor, like: nn.Module) -> Tensor:
    """Turn `([batch,] height, width, 3)` bytes into a batch from 0 to 1, typed as `like` is."""
    images = image if image.ndim == 4 else image[None]
    return images.permute(0, 3, 1, 2).to(next(like.parameters()).dtype) / 255


def blank_image(size_wh: tuple[int, int]) -> Tensor:
    """Return an example input."""
    return torch.zeros(size_wh[1], size_wh[0], 3, dtype=torch.uint8)
