"""These stages turn boundaries into regions. A finished hierarchy lies on the host."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, Place, filled, place_of, to_numpy
from ._engines import Backend, Where, call_stage


class Hierarchy:
    """A `Hierarchy` is a binary merge tree over an image's finest regions.

    It comes from `Detector.hierarchy` or `build_hierarchy`.

    The n leaves are the nodes 0 to n - 1, and merge i is node n + i. Maps come back as the kind of
    array that the image was; the tree itself is NumPy's. Its methods use the back end, the GPU
    and the threads that made it. It pickles, and then remembers only a choice of the CPU.
    """

    def __init__(
        self,
        tree: _native.Hierarchy,
        place: Place,
        threshold: float | None = None,
        maker: Where | None = None,
    ) -> None:
        self._tree = tree
        self._place = place
        self._models_threshold = threshold
        self._maker = maker or Where()

    def __reduce__(self) -> tuple[Any, ...]:
        # The machine that unpickles it may have other GPUs, or none.
        maker = self._maker if self._maker.backend == "cpu" else Where()
        whole = self._tree.with_ground()
        tree = self.leaves, self._tree.parents(), self._tree.heights()
        grounded = whole and Hierarchy(whole, self._place)
        return _unpickled, (tree, grounded, self._place, self._models_threshold, maker)

    @property
    def leaves(self) -> NDArray[np.int32]:
        """Returns each pixel's finest region, H×W and read-only. It is -1 where left out."""
        return self._tree.leaves()

    @property
    def parents(self) -> NDArray[np.int32]:
        """Returns each node's parent, as `higra.Tree` takes them. The root is its own parent."""
        return np.array(self._tree.parents(), np.int32)

    @property
    def heights(self) -> NDArray[np.float32]:
        """Returns the boundary strength that each node removes: 0 for leaves, then ascending."""
        return np.array(self._tree.heights(), np.float32)

    def linkage(self) -> NDArray[np.float64]:
        """Returns the merges as SciPy's linkage matrix."""
        return np.array(self._tree.linkage(), np.float64).reshape(-1, 4)

    def ucm(self, *, double_size: bool = False) -> Array:
        """Returns the ultrametric contour map: H×W, or Berkeley's (2H+1)×(2W+1) `ucm2`."""
        shape = [2 * side + 1 if double_size else side for side in self.leaves.shape]
        backend: Backend = "cpu" if self._place.gpu is None else "auto"
        return self._draw(backend, _native.draw_ucm, shape, "float32")

    def cut(
        self, *, threshold: float | None = None, regions: int | None = None, min_area: int = 0
    ) -> Array:
        """Returns each pixel's region as int32, from 1. Masked pixels have 0.

        Regions below `min_area` pixels first join a neighbour. Boundaries up to `threshold` are
        then removed, and further ones until at most `regions` remain. The default threshold is the
        model's, or 0.2 if it has none, or 0 with `regions`. A mask's separate pieces never join.
        """
        if regions is not None and regions < 1:
            raise ValueError(f"regions must be 1 or more, but is {regions}")
        labels = np.empty(self.leaves.shape, np.int32)
        self._tree.cut(labels, threshold, regions or 0, min_area, self._models_threshold)
        return self._place.from_numpy(labels)

    def superpixels(self, count: int, *, backend: Backend = "auto") -> Array:
        """Returns about `count` connected regions of like size that follow the boundaries.

        They are numbered as `cut` numbers its regions. "auto" is the back end that made the tree.
        """
        return self._draw(backend, _native.find_superpixels, self.leaves.shape, "int32", count)

    def spread(self, seeds: Array) -> Array:
        """Gives each pixel the label of the seed that it reaches across the weakest boundary.

        `seeds` holds H×W integers, and 0 where there is none.
        """
        seeds = Place().integers(to_numpy(filled(seeds), "seeds"), "seeds", "H×W", "int32")
        labels = np.empty(self.leaves.shape, np.int32)
        self._tree.spread(seeds, labels)
        return self._place.from_numpy(labels)

    def select(
        self,
        *,
        box: ArrayLike | None = None,
        inside: ArrayLike | None = None,
        outside: ArrayLike | None = None,
    ) -> Array:
        """Returns the object that a box and clicks point to, as H×W booleans.

        The row comes first: `box` is (top, left, bottom, right), whose last two are exclusive, and
        `inside` and `outside` are lists of (y, x). Any of the three may be missing, but without a
        box or a click inside nothing is selected. The box should fit the object closely, and grows
        to hold the clicks inside. Masked pixels are never selected.
        """
        sides = _coordinates(box, "box", "(top, left, bottom, right)", 4)
        if len(sides) != (box is not None):
            raise ValueError(f"box must be one (top, left, bottom, right), but is {box!r}")
        prompt = _native.Prompt(
            sides[0] if sides else [],
            _coordinates(inside, "inside", "a list of (y, x)", 2),
            _coordinates(outside, "outside", "a list of (y, x)", 2),
        )
        mask = np.empty(self.leaves.shape, np.uint8)
        _native.select_object(self._tree, prompt, mask)
        return self._place.from_numpy(mask.view(np.bool_))

    def _draw(
        self,
        backend: Backend,
        stage: Callable[..., None],
        shape: Sequence[int],
        dtype: str,
        *arguments: object,
    ) -> Array:
        """Returns the map that a stage makes of the tree."""
        backend = self._maker.backend if backend == "auto" else backend
        # A pool on the CPU also takes a GPU's arrays, and returns such.
        place = Place() if backend == "cpu" and self._place.gpu is not None else self._place
        device = self._maker.device if backend != "cpu" and place.gpu is None else None
        result = place.empty(shape, dtype)
        where = Where(backend, device, self._maker.threads)
        call_stage(place, where, stage, self._tree, *arguments, result)
        return result if place is self._place else self._place.from_numpy(result)


def _coordinates(given: Any, name: str, form: str, width: int) -> list[list[int]]:
    """A fraction lies within the pixel that it is rounded down to, and widens a box."""
    if given is None:
        return []
    values = np.asarray(to_numpy(given, name) if hasattr(given, "__dlpack__") else given, float)
    if values.size > 0 and (values.shape[-1:] != (width,) or values.ndim > 2):
        raise ValueError(f"{name} must be {form}, but has the shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite")
    rows = values.reshape(-1, width).clip(-(2**53), 2**53)
    whole: list[list[int]] = np.c_[np.floor(rows[:, :2]), np.ceil(rows[:, 2:])].astype(int).tolist()
    return whole


def _unpickled(parts: tuple[Any, Any, Any], whole: Hierarchy | None, *rest: Any) -> Hierarchy:
    tree = _native.Hierarchy()
    tree.restore(*parts, whole._tree if whole else None)
    return Hierarchy(tree, *rest)


def tree_of(hierarchy: Hierarchy | None) -> _native.Hierarchy:
    return _native.Hierarchy() if hierarchy is None else hierarchy._tree


def build_hierarchy(
    oriented: Array, *, mask: Array | None = None, backend: Backend = "auto"
) -> Hierarchy:
    """Builds the oriented watershed's hierarchy from gPb (8×H×W), or from one unoriented H×W map.

    Strengths should be like gPb's, about 0 to 1: from there on, all merges have the height 1. Where
    `mask` (H×W) is 0, pixels belong to no region.
    """
    if isinstance(oriented, np.ma.MaskedArray):
        valid = ~np.ma.getmaskarray(oriented).reshape(-1, *oriented.shape[-2:]).any(0)
        oriented, mask = filled(oriented), valid if mask is None else valid * Place().mask(mask)
    place = place_of(oriented, "oriented")
    if oriented.ndim == 2:
        oriented = place.floats(oriented, "oriented", "H×W")[None]
    else:
        oriented = place.floats(oriented, "oriented", "8×H×W")
    if mask is None:
        tree = call_stage(place, backend, _native.build_hierarchy, oriented)
    else:
        tree = call_stage(
            place, backend, _native.build_masked_hierarchy, oriented, place.mask(mask)
        )
    return Hierarchy(tree, place, maker=Where(backend))
