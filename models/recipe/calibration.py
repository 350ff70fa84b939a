"""Fits the slope and offset that turn a ridge's logit into the fraction of people who draw it."""

from collections.abc import Sequence
from pathlib import Path

from damascene._network_maps import Calibration
from damascene._torch_calibration import fit_to_ridges

from .dataset import read_example
from .model_file import Model


def fit_calibration(model: Model, images: Sequence[Path], targets: Path) -> Calibration:
    """The images should be ones that the model has not learned from."""
    examples = (read_example(image, [targets])[None] / 255 for image in images)
    pairs = ((model.logits(example[:, :3])[None], example[:, 3:]) for example in examples)
    return fit_to_ridges(pairs, drops_flanks=True)
