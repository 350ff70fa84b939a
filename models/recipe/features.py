"""A teacher's features, reduced to the few components that a student is to predict."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

FEATURE_COUNT = 64


def principal_axes(vectors: Tensor) -> Tensor:
    """[component][feature], which gives [feature][sample] components whose mean variance is 1."""
    variances, axes = torch.linalg.eigh(vectors.cov().cpu())
    variances, axes = variances[-FEATURE_COUNT:].clamp(min=1e-6), axes[:, -FEATURE_COUNT:]
    # Whitening half way keeps the first few components from being all that is learned.
    projection: Tensor = axes * variances**-0.25 / variances.sqrt().mean().sqrt()
    return projection.T.to(vectors.device)


def principal_components(features: Sequence[Tensor]) -> Iterator[Tensor]:
    """Reduces each image's [feature][row][column]."""
    vectors = torch.cat([f[:, ::3, ::3].flatten(1) for f in features], 1).float()
    projection = principal_axes(vectors)
    mean = vectors.mean(1)[:, None, None]
    for values in features:
        yield torch.tensordot(projection, values.float() - mean, 1).half()


def write_features(features: Mapping[str, Tensor], out: Path) -> None:
    out.mkdir(exist_ok=True)
    for stem, values in zip(features, principal_components(list(features.values())), strict=True):
        np.save(out / f"{stem}.npy", values.cpu().numpy())
