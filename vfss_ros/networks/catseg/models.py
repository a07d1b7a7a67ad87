"""CAT-Seg on each kind of backbone: how it comes by its costs, and what it makes of them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.catseg.aggregator import Aggregator
from vfss_ros.networks.catseg.architecture import Architecture
from vfss_ros.networks.catseg.towers import Features, Towers

_RULED_OUT = -100.0
_LEAST_LOG_ODDS = -12.0


class CaptionReader(nn.Module):
    """The caption asks the names, and each name takes the answer in the share that it gave."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        dimensions, width = architecture.dimensions, architecture.width
        self.heads = architecture.heads
        self.q, self.k, self.v = (nn.Linear(dimensions, width) for _ in range(3))
        self.out = nn.Linear(width, dimensions, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, text: Tensor, caption: Tensor) -> Tensor:
        """Return new unit vectors for `(names, dimensions)`, given a `(dimensions,)` caption."""
        dimensions = len(caption)
        q, k, v = (
            layer(vectors * dimensions**0.5).unflatten(-1, (self.heads, -1))
            for layer, vectors in ((self.q, caption), (self.k, text), (self.v, text))
        )
        shares = ((q * k).sum(-1, keepdim=True) / q.shape[-1] ** 0.5).softmax(0)
        answers = shares * (shares * v).sum(0)
        # Costs are sharp, so it must learn in small steps.
        return F.normalize(text + self.out(answers.flatten(1)) / dimensions, dim=-1)


class CatSeg(nn.Module):
    """The model as published. It holds its `towers`, unless the engine runs the backbone."""

    def __init__(
        self, architecture: Architecture, towers: Towers | None, *, captions: bool = False
    ) -> None:
        super().__init__()
        self.architecture, self.towers = architecture, towers
        self.aggregator = Aggregator(architecture)
        self.caption_reader = CaptionReader(architecture) if captions else None

    def forward(self, features: Features, text: Tensor, caption: Tensor | None = None) -> Tensor:
        """Return `(names, height, width)` logits for one image and `(names, dimensions)` text."""
        if self.caption_reader and caption is not None:
            text = self.caption_reader(text, caption)
        return self._logits(features, text)

    def _logits(self, features: Features, text: Tensor) -> Tensor:
        cells, *inner = features
        costs = _products(text, F.normalize(cells.float(), dim=-1))
        best = self._best(costs)
        logits = self.aggregator(costs[best], text[best], cells, inner).float()
        others = costs.new_full((len(text), *logits.shape[1:]), _RULED_OUT)
        return others.index_copy_(0, best, logits)

    def _best(self, costs: Tensor) -> Tensor:
        return costs.amax((1, 2)).topk(min(len(costs), self.architecture.names)).indices


class ResidualCatSeg(CatSeg):
    """For the default backbone, whose costs are good already: the aggregator only corrects them.

    A cost is the log odds of a name against all the others and against the `rivals`, whose
    `priors` are logits. Untrained, the model returns those.
    """

    def __init__(
        self,
        architecture: Architecture,
        towers: Towers | None,
        rivals: Tensor,
        priors: Tensor,
        *,
        captions: bool = False,
    ) -> None:
        super().__init__(architecture, towers, captions=captions)
        self.rivals = nn.Buffer(rivals, persistent=False)
        self.priors = nn.Buffer(priors, persistent=False)
        for parameter in self.aggregator.head.parameters():
            nn.init.zeros_(parameter)

    def _logits(self, features: Features, text: Tensor) -> Tensor:
        (cells,) = features
        none = (_products(self.rivals, cells) + self.priors[:, None, None]).logsumexp(0)[None]
        log_shares = torch.cat([_products(text, cells), none]).log_softmax(0)[:-1]
        costs = log_shares - torch.log(1e-4 - log_shares.expm1())
        best = self._best(costs)
        guide = F.layer_norm(cells, cells.shape[-1:])
        scaled = 1 - 2 * costs[best].clamp(min=_LEAST_LOG_ODDS) / _LEAST_LOG_ODDS
        change = self.aggregator(scaled, text[best], guide, [guide]).float()
        return F.interpolate(costs[None], change.shape[1:])[0].index_add(0, best, change)


def _products(text: Tensor, cells: Tensor) -> Tensor:
    """Return `(names, rows, columns)` in full precision: names differ in the late digits."""
    with torch.autocast(cells.device.type, enabled=False):
        return torch.einsum("nd,rcd->nrc", text.float(), cells.float())
