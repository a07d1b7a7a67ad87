"""The two aggregations, on a volume of `(names, rows, columns, width)`."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.catseg.architecture import Architecture


class _Block(nn.Module):
    """A transformer block whose queries and keys also see a guide."""

    def __init__(self, architecture: Architecture, activation: nn.Module) -> None:
        super().__init__()
        self.architecture, width = architecture, architecture.width
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.q, self.k = nn.Linear(2 * width, width), nn.Linear(2 * width, width)
        self.v = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), activation, nn.Linear(4 * width, width)
        )

    def project(self, tokens: Tensor, guide: Tensor) -> list[Tensor]:
        """Return queries, keys and values by head. `guide` is projected before it is broadcast."""
        tokens = self.norm1(tokens)
        parts = []
        for layer in (self.q, self.k):
            own, guided = layer.weight.chunk(2, 1)
            parts.append(F.linear(tokens, own).add_(F.linear(guide, guided, layer.bias)))
        return [p.unflatten(-1, (self.architecture.heads, -1)) for p in (*parts, self.v(tokens))]

    def feed_forward(self, tokens: Tensor) -> Tensor:
        """Run the block's second half."""
        return torch.as_tensor(tokens + self.mlp(self.norm2(tokens)))


class SpatialBlock(_Block):
    """A Swin block: for each name, the cells of a window attend to one another."""

    def __init__(self, architecture: Architecture, *, shifted: bool) -> None:
        super().__init__(architecture, nn.GELU())
        self.shift = architecture.window // 2 * shifted
        self.out = nn.Linear(architecture.width, architecture.width)

    def forward(self, volume: Tensor, guide: Tensor) -> Tensor:
        """Aggregate under a `guide` of `(rows, columns, width)`."""
        windows, neighbours = self._windows(guide)
        order = windows.flatten()
        tokens = volume.flatten(1, 2)
        parts = self.project(tokens.index_select(1, order), guide.flatten(0, 1)[order])
        # Only four axes get the fused kernel: (names, windows x heads, cells, channels).
        q, k, v = (p.unflatten(1, windows.shape).transpose(2, 3).flatten(1, 2) for p in parts)
        mask = neighbours.repeat_interleave(self.architecture.heads, 0)[None]
        mixed = F.scaled_dot_product_attention(q, k, v, mask if self.shift else None)
        mixed = mixed.unflatten(1, (len(windows), -1)).transpose(2, 3).reshape(tokens.shape)
        tokens = tokens + self.out(mixed).index_select(1, order.argsort())
        return self.feed_forward(tokens).view(volume.shape)

    def _windows(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        """Return each window's cells, and which pairs of them no edge of the image lies between."""
        (rows, columns, _), side = guide.shape, self.architecture.window
        cells = torch.arange(rows * columns, device=guide.device).view(rows, columns)
        cells = cells.roll((-self.shift, -self.shift), (0, 1))
        windows = cells.view(-1, side, columns // side, side).transpose(1, 2).reshape(-1, side**2)
        wrapped = 2 * (windows // columns < self.shift) + (windows % columns < self.shift)
        return windows, wrapped[:, :, None] == wrapped[:, None]


class ClassBlock(_Block):
    """In each cell, the names attend to one another, by linear attention."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, nn.ReLU(inplace=True))
        self.padding = nn.Parameter(torch.zeros(1, 1, architecture.width))
        self.padding_guide = nn.Parameter(torch.zeros(1, 1, architecture.width))

    def forward(self, volume: Tensor, guide: Tensor) -> Tensor:
        """Aggregate under a `guide` of `(names, width)`."""
        if not self.training or self.architecture.pooling == 1:
            return volume + self._aggregate(volume, guide)
        pooled = F.avg_pool2d(volume.permute(0, 3, 1, 2), self.architecture.pooling)
        coarse = self._aggregate(pooled.permute(0, 2, 3, 1), guide).permute(0, 3, 1, 2)
        fine = F.interpolate(coarse, volume.shape[1:3], mode="bilinear", align_corners=True)
        return volume + fine.permute(0, 2, 3, 1)

    def _aggregate(self, volume: Tensor, guide: Tensor) -> Tensor:
        """Attend as if padded to `architecture.names`.

        Linear attention only ever sums over its keys, and the padding tokens are all the same, so
        one of them times their number stands for them exactly. Their own results are never used.
        """
        tokens, total = volume.flatten(1, 2), self.architecture.names
        q, k, v = self.project(tokens, guide[:, None])
        _, spare_k, spare_v = self.project(self.padding, self.padding_guide)
        # Means, where sums would overflow half precision.
        q, k = F.elu(q) + 1, (F.elu(k) + 1) / total
        spare_k = (F.elu(spare_k[0]) + 1) * (1 - len(tokens) / total)
        memory = torch.einsum("nchk,nchv->chkv", k, v) + spare_k[..., None] * spare_v[0, :, :, None]
        weights = (q * (k.sum(0) + spare_k)).sum(-1, keepdim=True) + 1e-6 / total
        mixed = torch.einsum("nchk,chkv->nchv", q, memory) / weights
        return self.feed_forward(tokens + mixed.flatten(2)).view(volume.shape)
