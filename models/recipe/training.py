"""The loop that trains both teachers and students, with its schedule and checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

# Draws a batch and gives its loss.
Objective = Callable[[], Tensor]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

WARM_UP_STEPS = 150
DECAYING_FRACTION = 0.8
REPORTS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    steps: int
    batch: int
    crop: int
    seed: int
    device: torch.device
    checkpoint: Path
    checkpoint_every: int

    def rate_factor(self, step: int) -> float:
        """Rises, holds, then falls in a line to 0."""
        return min((step + 1) / WARM_UP_STEPS, 1, (1 - step / self.steps) / DECAYING_FRACTION)

    def seed_step(self, step: int) -> None:
        """A step's batch depends on nothing earlier, so a resumed run sees the same batches."""
        generator = torch.default_generator
        if self.device.type == "cuda":
            generator = torch.cuda.default_generators[torch.cuda.current_device()]
        generator.manual_seed(self.seed * 1_000_000_007 + step)


def mixed_precision(device: torch.device) -> torch.autocast:
    on_gpu = device.type == "cuda"
    return torch.autocast(device.type, torch.bfloat16, enabled=on_gpu, cache_enabled=False)


def compiled(
    function: Callable[Arguments, Result], device: torch.device
) -> Callable[Arguments, Result]:
    return torch.compile(function, dynamic=False, disable=device.type != "cuda")


def prepare(step: Objective, device: torch.device) -> Objective:
    """Runs a step, which creates the optimisers' state, and on a GPU makes a CUDA graph of it."""
    if device.type != "cuda":
        step()
        return step
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()
        step()
    with torch.cuda.graph(graph, stream=stream):
        loss = step()

    def replay() -> Tensor:
        graph.replay()
        return loss

    return replay


def training_state(network: nn.Module, optimisers: Sequence[Optimizer]) -> dict[str, Tensor]:
    """The live tensors. CUDA graphs hold their addresses, so they must be restored in place."""
    state = dict(network.state_dict())
    for name, parameter in network.named_parameters():
        for optimiser in optimisers:
            state |= {f"{name}:{k}": v for k, v in optimiser.state.get(parameter, {}).items()}
    return state


def save_checkpoint(path: Path, state: dict[str, Tensor], steps_done: int) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    # A run that is stopped while it writes still has its last checkpoint.
    partial = path.with_name(path.name + ".partial")
    safetensors.torch.save_file(tensors | {"steps_done": torch.tensor(steps_done)}, partial)
    partial.replace(path)


def restore_checkpoint(path: Path, state: dict[str, Tensor]) -> int:
    saved = safetensors.torch.load_file(path)
    steps_done = int(saved.pop("steps_done"))
    if {k: v.shape for k, v in saved.items()} != {k: v.shape for k, v in state.items()}:
        raise ValueError(f"{path} is the checkpoint of another network")
    for name, tensor in state.items():
        tensor.copy_(saved[name])
    log.info("resuming %s after step %d", path, steps_done)
    return steps_done


def train(
    network: nn.Module, optimisers: Sequence[Optimizer], cycle: Sequence[Objective], run: Run
) -> None:
    """Takes one step on each objective of `cycle` in turn, resuming if there is a checkpoint."""

    def step_on(objective: Objective) -> Objective:
        def step() -> Tensor:
            network.zero_grad()
            loss = objective()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.25)
            for optimiser in optimisers:
                optimiser.step()
            return loss.detach()

        return step

    initial = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    steps = {}
    for objective in dict.fromkeys(cycle):
        # The search for the fastest convolutions pays only for the commonest shape.
        torch.backends.cudnn.benchmark = objective is cycle[0]
        steps[objective] = prepare(step_on(objective), run.device)
    state = training_state(network, optimisers)
    for name, tensor in state.items():
        tensor.copy_(initial[name] if name in initial else torch.zeros_like(tensor))
    first = restore_checkpoint(run.checkpoint, state) if run.checkpoint.exists() else 0

    rates = [(g["lr"], float(g["lr"])) for o in optimisers for g in o.param_groups]
    total, count, start = torch.zeros((), device=run.device), 0, time.monotonic()
    for step in range(first, run.steps):
        for rate, peak in rates:
            rate.fill_(peak * run.rate_factor(step))
        run.seed_step(step)
        total += steps[cycle[step % len(cycle)]]()
        count, done = count + 1, step + 1
        saving = done % run.checkpoint_every == 0 or done == run.steps
        if saving or done % max(run.steps // REPORTS, 1) == 0:
            mean = float(total) / count
            if not math.isfinite(mean):
                raise ValueError(f"the loss is not finite by step {done}")
            log.info("step %d: loss %.5f, %.1f s", done, mean, time.monotonic() - start)
            total, count = torch.zeros_like(total), 0
        if saving:
            save_checkpoint(run.checkpoint, state, done)
