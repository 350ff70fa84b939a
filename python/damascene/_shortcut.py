"""Checking an image's form takes as long as a quarter of a network, so a repeated form skips it."""

from typing import Any

from . import _native
from ._arrays import SAMPLE_TYPES, Array, Place
from ._engines import Engines
from ._images import channels_last

_PLAIN = _native.Description()


def _form_of(image: Array, names: list[str], channels_first: bool) -> tuple[Any, ...] | None:
    """Returns all that the checks depend on, for an array with channels."""
    shape = image.shape
    if len(shape) < 3 or 0 in shape:
        return None
    channels = shape[-3 if channels_first else -1]
    return image.device, image.dtype, len(shape), channels, channels_first, names


class Shortcut:
    """A `Shortcut` detects on a GPU's array whose form has passed the checks before."""

    MAPS = frozenset({"thin", "unthinned", "soft"})

    def __init__(self, image: Array, place: Place, names: list[str], channels_first: bool) -> None:
        self.place = place
        self._type = type(image)
        self._form = _form_of(image, names, channels_first)
        self._names = names
        self._channels_first = channels_first
        self._dtype = SAMPLE_TYPES[place.type_of(image)]
        self._call = _native.detect_batch if image.ndim == 4 else _native.detect

    def fits(self, image: object, names: list[str], channels_first: bool) -> bool:
        form = _form_of(image, names, channels_first) if type(image) is self._type else None
        return form is not None and form == self._form

    def run(self, engines: Engines, image: Array) -> tuple[_native.Pending, dict[str, Array]]:
        place = self.place
        samples = place.convert(
            channels_last(image) if self._channels_first else image, self._dtype
        )
        maps = {name: place.empty(samples.shape[:-1]) for name in self._names}
        outputs = {name: place.export(array) for name, array in maps.items()}
        engine, stream = engines.engine_for(place), place.stream()
        return self._call(engine, stream, place.export(samples), _PLAIN, None, outputs), maps
