"""Work happens on the array's GPU, or where its detector was told to work.

The GPUs here are stand-ins: every engine runs on the CPU, and records where it was asked to run.
"""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import damascene
from damascene import _engines, _native

current_gpus = [0]


class Device:
    def __init__(self, number):
        self.id = number

    def __eq__(self, other):
        return self.id == other.id

    __hash__ = None

    def __enter__(self):
        current_gpus.append(self.id)

    def __exit__(self, *_):
        current_gpus.pop()


class GpuArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Like a CuPy array, it takes part in arithmetic only while its GPU is current."""

    def __init__(self, values, gpu=None):
        self.values = np.asarray(values)
        self.device = Device(current_gpus[-1] if gpu is None else gpu)
        for name in ("shape", "ndim", "dtype", "strides"):
            setattr(self, name, getattr(self.values, name))

    def computed(self):
        assert current_gpus[-1] == self.device.id, "the array's GPU is not the current one"
        return self.values

    def __array_ufunc__(self, function, _method, *operands):
        return GpuArray(function(*(unwrapped(one) for one in operands)))

    def __getattr__(self, name):
        if name not in ("all", "any", "astype", "clip", "max", "min"):
            raise AttributeError(name)
        return lambda *given, **named: GpuArray(getattr(self.computed(), name)(*given, **named))

    def __getitem__(self, index):
        return GpuArray(self.values[index], self.device.id)

    def __setitem__(self, index, value):
        self.computed()[index] = unwrapped(value)

    def __bool__(self):
        return bool(self.values)

    def __float__(self):
        return float(self.values)

    def __dlpack__(self, stream):
        return self.computed().__dlpack__()

    def get(self):
        return self.computed().copy()


def unwrapped(value):
    return value.computed() if isinstance(value, GpuArray) else value


class GpuMatrix:
    def __init__(self, matrix):
        self.shape = matrix.shape
        for name in ("data", "indices", "indptr"):
            setattr(self, name, on_gpu(getattr(matrix, name)))

    has_canonical_format = True

    def tocsr(self):
        self.data.computed()
        return self


def on_gpu(array):
    return GpuArray(array, 1)


@pytest.fixture
def opened(monkeypatch):
    """Lists the back end, the GPU and the threads of each engine that is opened."""
    engines, on_cpu = [], _native.Engine

    def open_engine(options, backend, device, *, threads, memory):
        engines.append((backend, device, threads))
        return on_cpu(options, "cpu", None, threads, memory)

    cupy = SimpleNamespace(
        ndarray=GpuArray,
        asarray=GpuArray,
        empty=lambda *given: GpuArray(np.empty(*given)),
        cuda=SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=-1)),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(_native, "Engine", open_engine)
    monkeypatch.setattr(_engines, "_per_thread", _engines._PerThread())
    monkeypatch.setattr(damascene._detector, "_last_used", SimpleNamespace())
    return engines


PLANES = np.random.default_rng(1).random((8, 20, 24), np.float32)
MASK = np.float32(PLANES[0] > 0.1)
IMAGE = np.uint8(255 * PLANES[:3].transpose(1, 2, 0))
BATCH = np.stack([IMAGE, IMAGE[::-1]])
CALLS = {
    "mask": lambda put: damascene.detect(put(IMAGE), mask=put(MASK), model="details"),
    "edges": lambda put: damascene.detect(put(IMAGE[..., 0]), from_edges=True),
    "batch_ucm": lambda put: damascene.detect(put(BATCH), "ucm", model="details"),
    "batch_labels": lambda put: damascene.segment(put(BATCH), superpixels=4, model="details"),
    "seeds": lambda put: damascene.segment(put(IMAGE), seeds=put(MASK == 0), model="details"),
    "gray": lambda put: damascene.to_gray(put(IMAGE)),
    "deep_gray": lambda put: damascene.to_gray(put(np.float64(PLANES[0]))),
    "overshoot": lambda put: damascene.filter_responses(put(MASK * np.float32(1.0000002))),
    "quantise": lambda put: damascene.quantise(put(PLANES[0])),
    "gradients": lambda put: damascene.half_disc_gradients(put(np.int64(MASK)), 2),
    "add_cue": lambda put: damascene.add_cue(put(PLANES), 2, put(PLANES)),
    "rescale": lambda put: damascene.rescale_eigenvectors(put(PLANES)),
    "kmeans": lambda put: damascene.kmeans(put(PLANES[0]), 2, start=put(PLANES[0, :2])).labels,
    "assign": lambda put: damascene.assign_clusters(put(PLANES[0]), put(PLANES[0, :2])),
    "hierarchy": lambda put: damascene.build_hierarchy(put(PLANES), mask=put(MASK)).ucm(),
    "outline": lambda put: damascene.draw_outline(put(PLANES[0])),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CALLS)
def test_work_on_an_array_happens_on_its_gpu(opened, name):
    found = CALLS[name](on_gpu)
    assert set(opened) <= {("cuda", 1, 0)}
    assert (found.device.id, current_gpus) == (1, [0])
    assert_array_equal(found.values, CALLS[name](np.asarray))


def test_a_repeated_form_skips_no_check_that_matters(opened):
    detector = damascene.Detector("details")
    for image in (IMAGE, IMAGE[:9], BATCH, BATCH[:1], PLANES[:3].T, IMAGE[..., 0], IMAGE[..., :1]):
        expected = damascene.Detector("details").maps(image, ["soft", "thin"])
        for _ in range(2):
            found = detector.maps(on_gpu(image), ["soft", "thin"])
            assert_array_equal(found["soft"].values, expected["soft"])
            assert_array_equal(found["thin"].values, expected["thin"])
            assert detector.report.size == max(expected["thin"].shape[-2:])
    assert detector._shortcut.fits(on_gpu(IMAGE[..., 1:2]), ["soft", "thin"], False)
    for bad in (IMAGE[..., :2], IMAGE[:0, :, :1], IMAGE[..., :1] > 0):
        with pytest.raises(ValueError, match="the image must"):
            detector.maps(on_gpu(bad), ["soft", "thin"])
    assert detector.maps(GpuArray(IMAGE[..., :1], 2), ["soft", "thin"])["soft"].device.id == 2


def test_a_sparse_matrix_is_converted_on_its_gpu(opened):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.csr_matrix(PLANES[0] @ PLANES[0].T)
    result = damascene.smallest_eigenpairs(GpuMatrix(matrix), 2)
    assert (opened, result.vectors.device.id) == ([("cuda", 1, 0)], 1)


def test_training_takes_the_gpu_of_its_images(opened, monkeypatch):
    places = []
    trainer = SimpleNamespace(warnings=[])
    monkeypatch.setattr(_native, "Trainer", lambda *given: places.append(given[-4:-2]) or trainer)
    for options in ({}, {"device": 0}, {"backend": "cpu"}):
        damascene.Trainer([on_gpu(IMAGE)], [on_gpu(MASK > 0)], **options)
    assert places == [("auto", 1), ("auto", 0), ("cpu", None)]


def use_all_methods(hierarchy):
    hierarchy.linkage()
    seeds = np.int32(MASK == 0)
    return hierarchy.ucm(), hierarchy.cut(), hierarchy.spread(seeds), hierarchy.superpixels(4)


def test_a_hierarchy_from_the_cpu_stays_there(opened):
    options = {"model": "details", "backend": "cpu", "threads": 1}
    pool = damascene.DetectorPool(**options)
    for hierarchy in (damascene.Detector(**options).hierarchy(IMAGE), *pool.hierarchies([IMAGE])):
        use_all_methods(hierarchy)
        use_all_methods(pickle.loads(pickle.dumps(hierarchy)))
    maps = use_all_methods(next(pool.hierarchies([on_gpu(IMAGE)])))
    assert [one.device.id for one in maps] == [1] * 4
    assert set(opened) == {("cpu", None, 1)}
    use_all_methods(damascene.build_hierarchy(PLANES, backend="cpu"))
    assert opened[-1] == ("cpu", None, 0)
    hierarchy.superpixels(4, backend="cuda")
    assert opened[-1] == ("cuda", None, 1)


def test_a_hierarchy_keeps_its_detectors_gpu_until_it_is_pickled(opened, monkeypatch):
    detector = damascene.Detector("details", backend="cuda", device=2)
    engine = detector._engines.engine_for(damascene._arrays.Place())
    monkeypatch.setattr(type(engine), "gpu", 2)
    hierarchy = detector.hierarchy(IMAGE)
    hierarchy.superpixels(4)
    pickle.loads(pickle.dumps(hierarchy)).superpixels(4)
    assert opened == [("cuda", 2, 0), ("cuda", 2, 0), ("auto", None, 0)]
