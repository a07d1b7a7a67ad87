from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from vfss_ros.errors import VfssError
from vfss_ros.training.loop import Recipe, fit

RECIPE = Recipe(steps=60, batch_size=4, learning_rate=0.2, weight_decay=0.0)


class Line(nn.Module):
    def __init__(self, killed_at=None):
        super().__init__()
        self.slope = nn.Parameter(torch.zeros(1, 1))
        self.calls, self.killed_at = 0, killed_at

    def forward(self, x, y):
        self.calls += 1
        if self.calls == self.killed_at:
            raise KeyboardInterrupt
        return nn.functional.dropout(x @ self.slope - y, 0.2).square().mean()


def draw(rng):
    x = rng.standard_normal(1, np.float32)
    return x, 3 * x + rng.standard_normal(1, np.float32) / 10


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    fit(whole := Line(), draw, RECIPE, tmp_path / "whole")
    assert whole.slope.item() == pytest.approx(3, abs=0.2)
    with pytest.raises(KeyboardInterrupt):
        fit(Line(killed_at=25), draw, RECIPE, tmp_path / "killed", save_every=10)
    fit(resumed := Line(), draw, RECIPE, tmp_path / "killed")
    assert resumed.calls == 40
    assert torch.equal(resumed.slope, whole.slope)


def test_another_run_s_checkpoint_is_refused(tmp_path):
    fit(Line(), draw, RECIPE, tmp_path / "run")
    with pytest.raises(VfssError, match="belongs to another run"):
        fit(Line(), draw, replace(RECIPE, seed=1), tmp_path / "run")
