"""The one training loop: seeded, resumable, and the same on any number of devices."""

import math
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm import tqdm

from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path

Draw = Callable[[np.random.Generator], Any]
Collate = Callable[[list[Any]], list[Any]]
"""From the examples of a whole batch to the loss's arguments for each of them."""


@dataclass(frozen=True)
class Recipe:
    """What decides a run's result, besides its data.

    Attributes:
        batch_size: the examples of one step, on all devices together.
        warmup: the share of the run in which the rate rises. It falls along a cosine.
        gradient_norm: to which a longer gradient is cut.
        backbone_rate: the share of the learning rate that a pretrained backbone gets.
    """

    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    seed: int = 0
    warmup: float = 0.05
    gradient_norm: float = 1.0
    backbone_rate: float = 1.0


@dataclass(frozen=True)
class _Shares(Dataset[Any]):
    """One process's part of each batch. Example `i` depends on the seed and `i` alone."""

    draw: Draw
    collate: Collate
    recipe: Recipe
    share: slice

    def __getitem__(self, step: int) -> list[tuple[int, Any]]:
        """Return a seed for dropout, and the loss's arguments, for each example."""
        size = self.recipe.batch_size
        indices = range((step - 1) * size, step * size)
        generators = [np.random.default_rng([self.recipe.seed, index]) for index in indices]
        arguments = self.collate([self.draw(generator) for generator in generators])
        seeds = [int(generator.integers(2**63)) for generator in generators]
        return list(zip(seeds, arguments, strict=True))[self.share]


def _batches_of_one(examples: list[Any]) -> list[Any]:
    return [default_collate([example]) for example in examples]


def fit(
    loss: nn.Module,
    draw: Draw,
    recipe: Recipe,
    checkpoint: Path,
    *,
    collate: Collate = _batches_of_one,
    backbone: nn.Module | None = None,
    workers: int = 0,
    save_every: int = 200,
) -> None:
    """Minimise `loss` over examples of `draw(generator)`, resuming from `checkpoint`.

    Every process draws the whole batch, and runs its own examples one at a time, each under its own
    seed. So nothing depends on how the batch is shared out. `backbone` is a part of `loss`.
    """
    accelerator = Accelerator(
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)]
    )
    rank, processes = accelerator.process_index, accelerator.num_processes
    if recipe.batch_size % processes:
        raise VfssError(f"{processes} processes cannot share a --batch-size of {recipe.batch_size}")
    loss.to(accelerator.device)
    trained = {name: value for name, value in loss.named_parameters() if value.requires_grad}
    optimiser = _optimiser(trained.values(), backbone, recipe)
    rates = [group["lr"] for group in optimiser.param_groups]
    done = _resume(checkpoint, recipe, loss, optimiser) if checkpoint.exists() else 0
    shared_loss, optimiser = accelerator.prepare(loss, optimiser)
    shares = _Shares(draw, collate, recipe, slice(rank, None, processes))
    steps = range(done + 1, recipe.steps + 1)
    batches = DataLoader(shares, batch_size=None, sampler=steps, num_workers=workers)
    progress = tqdm(
        batches, "training", recipe.steps, initial=done, mininterval=1, disable=rank > 0
    )
    for step, examples in enumerate(progress, done + 1):
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * _schedule(step / recipe.steps, recipe.warmup)
        value = _accumulate(accelerator, shared_loss, examples)
        accelerator.clip_grad_norm_(trained.values(), recipe.gradient_norm)
        optimiser.step()
        optimiser.zero_grad()
        if accelerator.is_main_process and (step % save_every == 0 or step == recipe.steps):
            progress.set_postfix(loss=value.item())
            state = {"model": trained, "optimiser": optimiser.state_dict()}
            with atomic_path(checkpoint) as partial:
                torch.save({"recipe": asdict(recipe), "step": step, **state}, partial)


def save_weights(network: nn.Module, path: Path) -> None:
    """Write `network` in half precision."""
    state = {name: value.half().contiguous() for name, value in network.state_dict().items()}
    with atomic_path(path) as partial:
        save_file(state, partial)


def _optimiser(
    trained: Collection[nn.Parameter], backbone: nn.Module | None, recipe: Recipe
) -> torch.optim.Optimizer:
    slow = set(backbone.parameters()) if backbone else set()
    own = [parameter for parameter in trained if parameter not in slow]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in own if p.ndim > 1]},
        {"params": [p for p in own if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if tuned := [parameter for parameter in trained if parameter in slow]:
        groups.append({"params": tuned, "lr": recipe.backbone_rate * recipe.learning_rate})
    return torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=recipe.weight_decay)


def _accumulate(accelerator: Accelerator, loss: nn.Module, examples: list[Any]) -> Tensor:
    """Leave the whole batch's mean gradient in `loss`, and return the mean loss of `examples`."""
    values = []
    for count, (seed, arguments) in enumerate(examples, 1):
        torch.manual_seed(seed)
        with accelerator.no_sync(loss) if count < len(examples) else nullcontext():
            value = loss(*send_to_device(arguments, accelerator.device))
            accelerator.backward(value / len(examples))
        values.append(value.detach())
    return torch.stack(values).mean()


def _schedule(progress: float, warmup: float) -> float:
    rise = progress / warmup if progress < warmup else 1.0
    return rise * (1 + math.cos(math.pi * progress)) / 2


def _resume(path: Path, recipe: Recipe, loss: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(path, map_location="cpu", weights_only=True)
    if not state["recipe"].items() <= asdict(recipe).items():
        raise VfssError(f"{path} belongs to another run, {state['recipe']}: choose another --out")
    loss.load_state_dict(state["model"], strict=False)  # What is frozen is not kept.
    optimiser.load_state_dict(state["optimiser"])
    return int(state["step"])
