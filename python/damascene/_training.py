"""Training fits a learned model to images with ground truth."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from . import _native
from ._arrays import Array, Place, filled, is_array, place_of
from ._engines import Backend, check_device_options
from ._images import is_path, unpack, visible_pixels
from ._models import Model, ModelLike, native_model
from ._optional import files
from ._reading import Bands, Range, native_bands, native_range
from ._scoring import Scores, scores_from
from ._truth import Ignore, TruthKind, is_picture, native_ignore, native_picture

Folder: TypeAlias = str | os.PathLike[str]


def _labelled_images(images: Any, ground_truth: Any, masks: Any, range: Range | None) -> list[Any]:
    """Converts each image with its annotators' pictures and its mask, as the bindings take them."""
    if isinstance(ground_truth, str | os.PathLike) or isinstance(masks, str | os.PathLike):
        raise ValueError(
            "the images, the ground truth and the masks must be all arrays or all files"
        )
    masks = [None] * len(images) if masks is None else masks
    if not len(images) == len(ground_truth) == len(masks):
        raise ValueError(
            f"there are {len(images)} images, and each needs its ground truth and mask"
        )
    host, labelled = Place(), []
    for number, (image, truth, mask) in enumerate(zip(images, ground_truth, masks, strict=True)):
        name = f"the ground truth of image {number}"
        pictures = [truth] if is_picture(truth) else truth
        if not is_array(image) and not is_path(image):
            image, mask = visible_pixels(image, mask)  # A PIL image knows which channel is alpha.
        given = unpack(image, mask, reading={"range": range}).on_host()
        samples = host.samples(given.samples, channels=None)
        valid = None if given.mask is None else host.mask(given.mask)
        annotations = [native_picture(one, name) for one in pictures]
        labelled.append((samples, given.description, annotations, valid))
    return labelled


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns a first Ctrl-C into an event, unless the program handles that signal itself."""
    interrupted = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class Trainer:
    """A `Trainer` fits a model as `damascene train` does, from arrays or from folders.

        model = damascene.Trainer(images, labels).train()
        model.save("mine.json")

    It reads and checks every image at once.

    Args:
        images: A folder, one file, or a sequence of images such as `Detector` takes. An array may
            have any number of channels, and none of them is alpha.
        ground_truth: A folder of files named like the images, or one file. For arrays it has an H×W
            array of lines, a mask or labels for each image, or one such for each annotator.
        masks: Nothing is learned where a mask is 0. It is a file, a folder or a sequence of arrays.
        truth, ignore: As for `score`.
        from_model: Fine-tunes "objects", "details" or a model that was fine-tuned from them. Images
            that are neither gray nor RGB get "objects" by default.
        steps: Steps of gradient descent. Fine-tuning needs far fewer, and has its own default.
        hold_out: The fraction of the images that is kept apart, to calibrate and score the model.
        keep_colours: Otherwise red, green and blue are swapped at random. By default only
            fine-tuning keeps them.
        range, bands, page, max_pixels: As for `read_image`. The model keeps the range and the
            bands. With `from_model` they are by default that model's, or else all bands.
        progress: It is called with the activity, how much of it is done, its total, and now and
            then the loss, which is otherwise None.

    The other arguments are those of `Detector`.
    """

    interrupted_model: Model | None = None
    """After Ctrl-C has stopped `train`, this is the model as far as it got."""

    def __init__(
        self,
        images: Folder | Sequence[Array],
        ground_truth: Folder | Sequence[Array | Sequence[Array]],
        *,
        masks: Folder | Sequence[Array | None] | None = None,
        truth: TruthKind | None = None,
        ignore: Ignore | None = None,
        from_model: ModelLike | None = None,
        steps: int | None = None,
        seed: int = _native.defaults["training_seed"],
        hold_out: float = _native.defaults["hold_out"],
        keep_colours: bool | None = None,
        range: Range | None = None,
        bands: Bands | None = None,
        page: int | None = None,
        max_pixels: int = _native.defaults["max_pixels"],
        progress: Callable[[str, int, int, float | None], object] | None = None,
        backend: Backend = "auto",
        device: int | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> None:
        check_device_options(backend, device or 0, threads or 0, int(memory or 0))
        if seed < 0:
            raise ValueError("seed must not be negative")
        # The bindings only borrow the arrays and the callback, so this object keeps them alive.
        self._progress = progress
        if not isinstance(images, str | os.PathLike):
            if not (bands is None and page is None):
                raise ValueError("bands and page are for files; arrays come as needed")
            self._arrays = _labelled_images(images, ground_truth, masks, range)
            if device is None and backend != "cpu" and is_array(first := next(iter(images), None)):
                device = place_of(filled(first), "the image").gpu
            self._set = _native.training_set(self._arrays, truth or "", native_ignore(ignore))
        elif isinstance(ground_truth, str | os.PathLike) and (
            masks is None or isinstance(masks, str | os.PathLike)
        ):
            if bands is None and from_model is not None:
                bands = native_model(from_model).bands or "all"
            self._set = files.training_set(
                images,
                ground_truth,
                masks or "",
                native_range(range),
                *native_bands(bands),
                page,
                max_pixels,
                truth or "",
                native_ignore(ignore),
            )
        else:
            raise ValueError(
                "with a folder of images, the ground truth and masks must be files too"
            )
        self._trainer = _native.Trainer(
            self._set,
            None if from_model is None else native_model(from_model),
            steps,
            seed,
            hold_out,
            keep_colours,
            progress,
            backend,
            device,
            threads or 0,
            int(memory or 0),
        )
        for warning in self._trainer.warnings:
            warnings.warn(warning, stacklevel=2)

    @property
    def truth(self) -> str:
        """Returns the kind of the ground truth, such as "boundaries" or "labels"."""
        return self._set.truth

    @property
    def truth_read_as(self) -> str:
        """Says in words how the ground truth is read, such as "filled masks"."""
        return self._set.truth_read_as

    @property
    def held_out_count(self) -> int:
        """Returns the number of images that are held out for `score`."""
        return self._trainer.held_out_count

    def train(self) -> Model:
        """Fits a model. The same images, options and back end give the same one every time.

        Ctrl-C finishes the model as it is, keeps it as `interrupted_model`, and then raises
        `KeyboardInterrupt`. A second Ctrl-C does so at once, and drops the model.
        """
        with _deferred_interrupt() as interrupted:
            model = Model("a trained model", self._trainer.train(interrupted.is_set).file())
        if interrupted.is_set():
            self.interrupted_model = model
            raise KeyboardInterrupt("the model so far is the trainer's interrupted_model")
        return model

    def score(self, model: ModelLike) -> dict[str, Scores]:
        """Scores any model's "thin", "ucm" and "local" maps on the held-out images.

        Against label images, "ucm" has region scores too.
        """
        results = self._trainer.score(native_model(model))
        if self._trainer.gain_is_uncertain:
            warnings.warn("with fewer than five images held out, a gain is uncertain", stacklevel=2)
        return {
            name: scores_from(result)
            for name, result in zip(("thin", "ucm", "local"), results, strict=True)
        }
