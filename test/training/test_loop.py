import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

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
        self.slope = nn.Parameter(torch.zeros(1))
        self.calls, self.killed_at = 0, killed_at

    def forward(self, x, y):
        self.calls += 1
        if self.calls == self.killed_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return nn.functional.dropout(x * self.slope - y, 0.2).square().mean()


def draw(rng):
    x = rng.standard_normal(8, np.float32)
    return x, 3 * x + rng.standard_normal(8, np.float32) / 10


def collate(batch):
    """Make each example depend on the whole batch, as a batch's true labels do."""
    shift = np.mean([x for x, _ in batch])
    return [(torch.tensor(x), torch.tensor(y + shift)) for x, y in batch]


def run(checkpoint, killed_at=None):
    fit(line := Line(killed_at), draw, RECIPE, checkpoint, collate=collate, save_every=10)
    return line


def start(*arguments, **variables):
    """Call `run` in a process of its own."""
    environment = {**os.environ, "ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1", **variables}
    return subprocess.Popen([sys.executable, __file__, *map(str, arguments)], env=environment)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    whole = run(tmp_path / "whole")
    assert whole.slope.item() == pytest.approx(3, abs=0.2)
    assert start(tmp_path / "killed", 25 * RECIPE.batch_size).wait(300) == -signal.SIGKILL
    resumed = run(tmp_path / "killed")
    assert resumed.calls == 40 * RECIPE.batch_size
    assert torch.equal(resumed.slope, whole.slope)


def test_two_processes_match_one(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    pair = [start(tmp_path / "two", WORLD_SIZE="2", RANK=n, LOCAL_RANK=n, **world) for n in "01"]
    try:
        assert [process.wait(300) for process in pair] == [0, 0]
    finally:
        for process in pair:
            process.kill()
    assert (tmp_path / "two.calls").read_text() == str(RECIPE.steps * RECIPE.batch_size // 2)
    two, one = run(tmp_path / "two"), run(tmp_path / "one")
    assert two.calls == 0
    assert two.slope.item() == pytest.approx(one.slope.item(), abs=1e-6)


def test_a_backbone_learns_at_its_own_rate(tmp_path):
    class Sum(nn.Sequential):
        def forward(self, *_):
            return sum(self.parameters()).sum()

    loss = Sum(*(nn.Linear(1, 1, bias=False) for _ in range(2)))
    for parameter in loss.parameters():
        nn.init.zeros_(parameter)
    fit(loss, draw, replace(RECIPE, backbone_rate=0.01), tmp_path / "run", backbone=loss[1])
    assert (loss[1].weight / loss[0].weight).item() == pytest.approx(0.01, rel=1e-4)


def test_another_run_s_checkpoint_is_refused(tmp_path):
    fit(Line(), draw, RECIPE, tmp_path / "run")
    with pytest.raises(VfssError, match="belongs to another run"):
        fit(Line(), draw, replace(RECIPE, seed=1), tmp_path / "run")


if __name__ == "__main__":
    path = Path(sys.argv[1])
    calls = run(path, *map(int, sys.argv[2:])).calls
    path.with_suffix(".calls").write_text(str(calls))
