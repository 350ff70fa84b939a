"""Writes a model's maps as PyTorch computes them, to score it or to compare the engine with."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from .images import map_path, read_image, write_map
from .model_file import Model
from .ridges import find_ridges


def write_maps(model: Model, images: Sequence[Path], out: Path, device: torch.device) -> None:
    """Fills `out`/soft and `out`/thin with PNG files, and `out`/logits with NumPy files."""
    (out / "logits").mkdir(parents=True, exist_ok=True)
    for image in images:
        logits = model.logits(read_image(image).to(device)[None] / 255)[0].cpu()
        soft = model.calibration.probability(logits)
        np.save(out / "logits" / f"{image.stem}.npy", logits.numpy())
        write_map(map_path(out / "soft", image), soft)
        write_map(
            map_path(out / "thin", image),
            soft * find_ridges(logits, drops_flanks=model.drops_flanks),
        )
