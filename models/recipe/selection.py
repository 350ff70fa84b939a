"""Fits the weights with which `Hierarchy.select` scores the finest regions.

The library makes the features. Each round is fitted on the beliefs of the rounds before it, and the
simulated user then starts again, so as to click on the errors that are left.
"""

import logging
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

import damascene
from damascene import _native

from .prompts import Target, Trial, Weights, choose_targets, drawn_scene, labelled_images, simulate

ROUNDS = 3
HIDDEN_UNITS = 32
PROMPTS_PER_STEP = 64
# The hierarchies come from these in turn, so that the weights suit every model.
MODELS = (*["objects"] * 16, "details", "details", "objects-open", "objects-open", "reference")
# The feature with this number is the leaf's belief so far.
BELIEF = 2

log = logging.getLogger(__name__)


def gather_targets(
    sources: Sequence[Sequence[Path]], drawings: int, random: Generator
) -> list[Target]:
    scenes = [
        (damascene.read_image(path), labels)
        for images, folder in sources
        for path, labels in labelled_images(images, folder)
    ]
    scenes += [drawn_scene(random, int(random.choice([192, 320, 448]))) for _ in range(drawings)]
    detectors = {model: damascene.Detector(model) for model in set(MODELS)}
    targets = []
    for number, (image, labels) in enumerate(scenes):
        hierarchy = detectors[MODELS[number % len(MODELS)]].hierarchy(image)
        targets += choose_targets(hierarchy._tree, labels, random)
    return targets


def rows_of(trial: Trial, weights: Weights) -> Tensor:
    """Each row has a leaf's wanted and unwanted pixels, as fractions, and then its features."""
    leaves, features = _native.describe_prompt(trial.tree, trial.prompt, weights)
    pixels = np.c_[trial.wanted[leaves], trial.unwanted[leaves]] / max(trial.wanted.sum(), 1)
    # Most leaves are plainly background, so one in eight stands for them.
    is_plain = (features[:, BELIEF] < 0.01) & (pixels[:, 0] == 0) & (len(weights) > 0)
    pixels[is_plain] *= 8
    kept = ~is_plain | (np.arange(len(leaves)) % 8 == len(weights) % 7)
    return torch.from_numpy(np.c_[pixels, features][kept])


def loss_of(scores: Tensor, wanted: Tensor, unwanted: Tensor, sizes: Tensor) -> Tensor:
    """The soft IoU is what counts, and the cross-entropy keeps the beliefs from saturating."""
    beliefs = scores.sigmoid()
    entropy = wanted * functional.softplus(-scores) + unwanted * functional.softplus(scores)
    parts = torch.stack([beliefs * wanted, beliefs * unwanted, entropy], 1)
    prompts = torch.repeat_interleave(sizes)
    hit, extra, entropies = torch.zeros(len(sizes), 3).index_add(0, prompts, parts).T
    return (0.3 * entropies.log1p() - hit / (1 + extra)).mean()


def fit_round(examples: list[Tensor], steps: int, random: Generator) -> Weights:
    """Returns the weights in the order of the library's `Evidence`."""
    deviation, mean = torch.std_mean(torch.cat(examples[:: 1 + len(examples) // 2000])[:, 2:], 0)
    deviation = deviation.clamp(min=0.05)
    hidden, last = torch.nn.Linear(len(mean), HIDDEN_UNITS), torch.nn.Linear(HIDDEN_UNITS, 1)
    optimiser = torch.optim.AdamW([*hidden.parameters(), *last.parameters()], weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    for _ in range(steps):
        batch = [examples[i] for i in random.integers(len(examples), size=PROMPTS_PER_STEP)]
        rows, sizes = torch.cat(batch), torch.tensor([len(one) for one in batch])
        scores = last(hidden((rows[:, 2:] - mean) / deviation).relu())[:, 0]
        optimiser.zero_grad()
        loss_of(scores, rows[:, 0], rows[:, 1], sizes).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        first = hidden.weight / deviation
        units = torch.column_stack([first, hidden.bias - first @ mean, last.weight[0]])
        return torch.cat([units.ravel(), last.bias]).double().numpy().round(3)


def fit_selection(targets: list[Target], passes: int, steps: int, random: Generator) -> Weights:
    torch.manual_seed(int(random.integers(2**31)))
    weights = np.zeros(0)
    trials: list[Trial] = []
    for number in range(passes):
        # The clicks of the pass before stay, but not those on the mere first guess.
        trials = trials if number > 1 else []
        for target in targets if number > 0 else targets[::4]:
            trials += simulate(target, weights, random.random() < 0.5, random)
        weights = np.zeros(0)
        for _ in range(ROUNDS):
            examples = [rows_of(trial, weights) for trial in trials]
            weights = np.r_[
                weights, fit_round(examples, steps if number > 0 else steps // 4 + 2, random)
            ]
        log.info("pass %d: fitted to %d prompts", number + 1, len(trials))
    return weights


def write_weights(path: Path, weights: Weights) -> None:
    numbers = textwrap.fill(" ".join(f"{weight:g}," for weight in weights), 100)
    path.write_text(f"// The recipe's command `selection` writes this file.\n{numbers}\n")
