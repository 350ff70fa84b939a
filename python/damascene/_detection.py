"""The detector and the pool share this code, which passes an image's arrays to the bindings."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from . import _native
from ._arrays import Array, Place
from ._engines import Where
from ._images import Unpacked
from ._models import ModelLike, model_state
from ._regions import Hierarchy
from ._warnings import warn

Size: TypeAlias = int | Literal["auto", "full"]
Precision: TypeAlias = Literal["auto", "float", "int16"]
_HIERARCHY = "ucm"
"""The bindings take a hierarchy under the name of the map that is drawn from it."""


def options_state(
    model: ModelLike,
    textons: int | None,
    eigenvectors: int | None,
    tolerance: float,
    spectral_pixels: int,
    spectral_window: int | None,
    scale: float,
    size: Size | None,
    precision: Precision,
) -> tuple[Any, ...]:
    """Returns the arguments of the bindings' options, which pickle as they are."""
    named_sizes = {name: _native.defaults[f"{name}_size"] for name in ("auto", "full")}
    if size is not None and size not in named_sizes and (isinstance(size, str) or size < 1):
        raise ValueError(f"size must be a number of pixels, 'auto' or 'full', but is {size!r}")
    return (
        *model_state(model),
        textons,
        eigenvectors,
        tolerance,
        int(spectral_pixels),
        spectral_window or 0,
        scale,
        named_sizes[size] if isinstance(size, str) else int(size or 0),
        precision,
    )


def names_of(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


class Detection:
    """A `Detection` checks and converts an image, and allocates its maps at the same place.

    Without names it makes room for the hierarchy.
    """

    maker = Where()
    """Whoever runs the detection says here where it did so, for the hierarchies' methods."""

    def __init__(
        self,
        options: _native.Options,
        given: Unpacked,
        names: list[str] | None,
        from_edges: bool,
    ) -> None:
        place, image, mask = given.place, given.samples, given.mask
        self.description = given.description
        layouts = {name: options.layout(name) for name in names or []}
        self._place = place
        self._threshold = None if from_edges else options.threshold
        self.is_batch = image.ndim == 4 and not from_edges
        self.input = (
            place.unit_floats(image, "the edge map", "H×W")
            if from_edges
            else place.samples(image, options.channels, self.is_batch)
        )
        axes = "N×H×W" if self.is_batch else "H×W"
        self.mask = None if mask is None else place.mask(mask, axes)
        batch, size = image.shape[: self.is_batch], self.input.shape[self.is_batch :][:2]
        self.outputs: dict[str, Any] = {
            name: place.empty([*batch, *planes, *size], dtype)
            for name, (planes, dtype) in layouts.items()
        }
        if names is None:
            self.outputs[_HIERARCHY] = (
                [_native.Hierarchy() for _ in range(batch[0])]
                if self.is_batch
                else _native.Hierarchy()
            )

    def maps(self, place: Place) -> dict[str, Array]:
        """Returns the maps as arrays of the caller's place, which may differ from their own."""
        if place is self._place:
            return self.outputs
        return {name: place.from_numpy(output) for name, output in self.outputs.items()}

    def hierarchy(self, place: Place) -> Hierarchy:
        return Hierarchy(self.outputs[_HIERARCHY], place, self._threshold, self.maker)

    def batch_hierarchies(self) -> list[Hierarchy]:
        trees = self.outputs[_HIERARCHY]
        return [Hierarchy(tree, self._place, self._threshold, self.maker) for tree in trees]


def give_warnings(messages: list[str]) -> None:
    for message in dict.fromkeys(messages):
        warn(message, RuntimeWarning if "eigensolver" in message else UserWarning)
