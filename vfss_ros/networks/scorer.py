"""Cells and a table of names in, the probabilities of the few names that matter out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.runtime.profiles import DIMENSIONS, PROFILES, TABLE_ROWS


class Scorer(nn.Module):
    """Everything after this graph costs the same for 5 names as for 1,000."""

    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile = PROFILES[profile]

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        columns, rows = self.profile.cells
        return (
            *torch.ones(2, rows * columns, DIMENSIONS),
            torch.ones(2, TABLE_ROWS, DIMENSIONS),
            torch.ones(2, TABLE_ROWS),
        )

    def forward(
        self, cells: Tensor, earlier: Tensor, vectors: Tensor, priors: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Score each cell.

        Args:
            cells: from the encoder.
            earlier: the last result of the frame before, or `cells` again.
            vectors: the names, then rivals whose share goes to no name.
            priors: a logit to add for each of those rows.

        Returns:
            `(1, slots, rows, columns)` probabilities with an empty slot 0, the table's row for
            each further slot, the share of the image that no name fits, and the steadied cells.
        """
        # A cell that has hardly changed keeps most of its past, so that noise cannot tip a tie.
        change = 1 - (F.normalize(cells, dim=-1) * F.normalize(earlier, dim=-1)).sum(-1)
        cells = cells + (earlier - cells) * 0.85 * (1 - change[:, None] / 0.03).clamp(0, 1)

        logits = cells @ vectors.flatten(0, 1).T + priors.flatten()
        named = logits.softmax(-1)[:, :TABLE_ROWS]
        rows = named.amax(0).topk(self.profile.slots - 1).indices
        scores = F.pad(named.index_select(1, rows), (1, 0))
        grid = scores.T.reshape(1, -1, *self.profile.cells[::-1])
        return grid, rows, 1 - scores.sum(-1).mean(), cells
