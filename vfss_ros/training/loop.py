"""The one training loop: seeded, resumable, and the same on any number of devices."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import save_file
from torch import nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from vfss_ros.errors import VfssError
from vfss_ros.runtime.files import atomic_path

Draw = Callable[[np.random.Generator], Any]


@dataclass(frozen=True)
class Recipe:
    """What decides a run's result, besides its data."""

    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    seed: int = 0


class _Examples(Dataset[Any]):
    """Example `i` depends on the seed and `i` alone, so a resumed run sees the same ones."""

    def __init__(self, draw: Draw, seed: int) -> None:
        self._draw, self._seed = draw, seed

    def __getitem__(self, index: int) -> Any:
        return self._draw(np.random.default_rng([self._seed, index]))


def fit(
    loss: nn.Module,
    draw: Draw,
    recipe: Recipe,
    checkpoint: Path,
    *,
    workers: int = 0,
    save_every: int = 200,
) -> None:
    """Minimise `loss(*batch)` over batches of `draw(generator)`, resuming from `checkpoint`."""
    accelerator = Accelerator()
    loss.to(accelerator.device)
    trained = [parameter for parameter in loss.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups)
    done = _resume(checkpoint, recipe, loss, optimiser) if checkpoint.exists() else 0
    indices = range(done * recipe.batch_size, recipe.steps * recipe.batch_size)
    batches = DataLoader(
        _Examples(draw, recipe.seed), recipe.batch_size, sampler=indices, num_workers=workers
    )
    shared_loss, batches = accelerator.prepare(loss, batches)
    progress = tqdm(batches, "training", recipe.steps, initial=done, mininterval=1.0)
    for step, batch in enumerate(progress, done + 1):
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * _schedule(step / recipe.steps)
        torch.manual_seed(recipe.seed * recipe.steps + step)  # For dropout.
        value = shared_loss(*batch)
        accelerator.backward(value)
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if accelerator.is_main_process and (step % save_every == 0 or step == recipe.steps):
            progress.set_postfix(loss=value.item())
            state = {"model": loss.state_dict(), "optimiser": optimiser.state_dict()}
            with atomic_path(checkpoint) as partial:
                torch.save({"recipe": asdict(recipe), "step": step, **state}, partial)


def save_weights(network: nn.Module, path: Path) -> None:
    """Write `network` in half precision."""
    state = {name: value.half().contiguous() for name, value in network.state_dict().items()}
    with atomic_path(path) as partial:
        save_file(state, partial)


def _schedule(progress: float) -> float:
    """Warm up for 5% of the run, and fall along a cosine."""
    return min(1.0, 20 * progress) * (1 + math.cos(math.pi * progress)) / 2


def _resume(path: Path, recipe: Recipe, loss: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(path, map_location="cpu", weights_only=True)
    if state["recipe"] != asdict(recipe):
        raise VfssError(f"{path} belongs to another run, {state['recipe']}: choose another --out")
    loss.load_state_dict(state["model"])
    optimiser.load_state_dict(state["optimiser"])
    return int(state["step"])
