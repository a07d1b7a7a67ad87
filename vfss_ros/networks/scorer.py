"""Cells and a table of names in, the probabilities of the few names that matter out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.profiles import DIMENSIONS, PROFILES, TABLE_ROWS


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
            torch.ones(1),
        )

    def forward(
        self, cells: Tensor, earlier: Tensor, vectors: Tensor, priors: Tensor, listed: Tensor
    ) -> tuple[Tensor, ...]:
        """Score each cell.

        Args:
            cells: from the encoder.
            earlier: the last result of the frame before, or `cells` again.
            vectors: the names, then rivals whose share goes to no name.
            priors: a logit to add for each of those rows.
            listed: 1 to give the last slot to each cell's best rival, or 0 to leave it empty.

        Returns:
            `(1, slots, rows, columns)` probabilities with an empty slot 0; the table's row for
            each name's slot; the share of the image that no name fits; the probability that a cell
            has lost at most, because its best name has no slot; and the steadied cells.
        """
        # A cell that has hardly changed keeps most of its past, so that noise cannot tip a tie.
        change = 1 - (F.normalize(cells, dim=-1) * F.normalize(earlier, dim=-1)).sum(-1)
        cells = cells + (earlier - cells) * 0.85 * (1 - change[:, None] / 0.03).clamp(0, 1)

        logits = cells @ vectors.flatten(0, 1).T + priors.flatten()
        named, rivals = logits.softmax(-1).split(TABLE_ROWS, -1)
        best = named.amax(-1, keepdim=True)
        # Names that lead in some cell go first.
        rows = (named * (1 + 9 * (named >= best))).amax(0).topk(self.profile.max_names).indices
        kept = named.index_select(1, rows)
        scores = torch.cat([F.pad(kept, (1, 0)), listed * rivals.amax(-1, keepdim=True)], -1)
        grid = scores.T.reshape(1, -1, *self.profile.cells[::-1])
        lost = (best - kept.amax(-1, keepdim=True)).max()
        return grid, rows, 1 - kept.sum(-1).mean(), lost, cells
