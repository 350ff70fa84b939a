"""A model is built in, read from a file, or trained."""

import os
from dataclasses import dataclass, field
from typing import TypeAlias

from . import _native
from ._network_file import is_safetensors


@dataclass(frozen=True)
class Model:
    """A `Model` comes from `load_model` or `Trainer.train`, fits any `model=`, and pickles."""

    _name: str
    _file: bytes = field(repr=False)
    """The file's bytes are kept, as a remote worker may lack the file. Built-ins have none."""

    @property
    def threshold(self) -> float | None:
        """Returns the threshold at which the UCM scored best in training, which `segment` uses."""
        return native_model(self).threshold

    @property
    def bands(self) -> list[int] | None:
        """Returns the bands that it was trained on, for `read_image`, or None for gray or RGB."""
        return native_model(self).bands or None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `model=` and `--model` take. It appears whole or not at all.

        It is safetensors for `objects`, `details` and what was fine-tuned from them, and else JSON.
        A name with the extension of another format, such as `.pt`, raises `ValueError`.

        A name that ends in `.onnx` exports a pixel network for other runtimes instead, which needs
        the package `onnx`. Its input `image` is N×C×H×W in [0, 1], with free N, H and W, and its
        outputs `soft` and `unthinned` are N×H×W. Damascene does not read that file.
        """
        name = os.fspath(path)
        if not name.lower().endswith(".onnx"):
            return native_model(self).save(name)
        file = pixel_network_file(self, "be saved as ONNX")
        from ._onnx import onnx_file

        return _native.write_file(name, onnx_file(file))


ModelLike: TypeAlias = str | os.PathLike[str] | Model


def as_model(model: ModelLike) -> Model:
    """Reads a model's file, but does not parse it yet."""
    if isinstance(model, Model):
        return model
    is_file = model not in _native.model_names and os.path.isfile(model)
    name = os.fspath(model)
    return Model(name, _native.read_model_file(name) if is_file else b"")


def model_state(model: ModelLike) -> tuple[str, bytes]:
    """Returns what the bindings make a model from."""
    model = as_model(model)
    return model._name, model._file


def native_model(model: ModelLike) -> _native.Model:
    return _native.Model(*model_state(model))


def pixel_network_file(model: ModelLike, purpose: str) -> bytes:
    """Returns a model in format 3 or 4, as the library has checked it and would save it."""
    model = as_model(model)
    file = native_model(model).file()
    if not is_safetensors(file):
        raise ValueError(
            f"{model._name}: only a pixel network, such as objects, details or one fine-tuned from "
            f"them, can {purpose}; this model works on gPb's cues"
        )
    return file


def load_model(name_or_path: str | os.PathLike[str]) -> Model:
    """Returns the built-in model of that name, or else the one in that file.

    A missing or damaged file raises `OSError`.
    """
    model = as_model(name_or_path)
    native_model(model)
    return model
