"""Uses the Python package as release 0.1.0's manual shows it. pytest runs it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import damascene

DATA = Path(__file__).resolve().parent / "data"
SIZE = (48, 64)
COLUMNS = np.broadcast_to(np.arange(64), SIZE)
MASK = COLUMNS < 48
RADII = [[3, 5, 10], [5, 10, 20], [5, 10, 20], [5, 10, 20]]


@pytest.fixture
def cup():
    return damascene.read_image(DATA / "set/images/cup.ppm")


@pytest.fixture
def edges():
    """The thin map of `classic`, which is stored in every format."""
    return np.load(DATA / "maps/npy/cup.npy")


@pytest.fixture
def seeds():
    strokes = np.zeros(SIZE, np.int64)
    strokes[1, 1], strokes[24, 32] = 7, 9
    return strokes


def assert_like(found, name):
    """The map correlates with the released one as the manual promises, and is as strong."""
    released = damascene.read_image(DATA / "expected" / f"{name}.png")
    assert found.shape == released.shape
    assert np.corrcoef(found.ravel(), released.ravel())[0, 1] >= 0.995
    assert found.sum() == pytest.approx(released.sum(), rel=0.05)


def assert_strengths(found, shape=SIZE):
    assert (type(found), found.shape, found.dtype) == (np.ndarray, shape, np.float32)
    assert found.min() >= 0
    assert 0.05 < found.max() <= 1


def assert_masked(found):
    assert found[MASK].any()
    assert not found[~MASK].any()


def test_the_default_model(cup, seeds):
    """Nothing here depends on which model is the default."""
    assert_strengths(damascene.detect(cup))
    assert_strengths(damascene.detect(cup[..., 1], "soft"))
    assert_masked(damascene.detect(image=cup, map="ucm", mask=MASK, from_edges=False))
    assert_strengths(damascene.Detector().detect(cup))

    labels = damascene.segment(cup)
    assert (labels.shape, labels.dtype, labels.min()) == (SIZE, np.int32, 1)
    assert damascene.segment(cup, regions=2).max() == 2
    assert damascene.segment(cup, threshold=1).max() == 1
    assert np.bincount(damascene.segment(cup, threshold=0, min_area=99).ravel())[1:].min() >= 99
    assert set(damascene.segment(image=cup, seeds=seeds).ravel()) == {7, 9}
    assert_masked(damascene.segment(cup, mask=MASK))


@pytest.mark.parametrize("name", ["reference", "classic", "learned"])
def test_named_models(cup, name):
    assert_like(damascene.detect(cup, "soft", model=name), name)
    assert_like(damascene.Detector(name).detect(np.uint8(np.rint(cup * 255)), "soft"), name)
    assert_like(damascene.detect(np.uint16(np.rint(cup * 65535)), "soft", model=name), name)
    assert_like(damascene.detect(np.asfortranarray(cup, np.float64), "soft", model=name), name)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_stored_models(cup, name):
    path = DATA / "models" / f"{name}.json"
    assert_like(damascene.Detector(path).detect(cup, "soft"), name)
    assert_like(damascene.detect(cup, "soft", model=str(path)), name)


def test_every_option(cup):
    # `classic` is `reference` with fewer textons and eigenvectors.
    options = {
        "model": "reference",
        "backend": "cpu",
        "device": None,
        "threads": 2,
        "memory": 2**30,
        "textons": 32,
        "eigenvectors": 9,
        "tolerance": 0.05,
        "spectral_pixels": 500_000,
        "spectral_window": None,
        "scale": 1,
    }
    assert_like(damascene.Detector(**options).detect(cup, "soft"), "classic")
    assert_like(damascene.detect(cup, "soft", **options), "classic")
    assert damascene.segment(cup, regions=5, **options).max() == 5
    assert_like(damascene.detect(cup, "soft", model="classic", scale=0.75), "detector-named")
    assert_like(damascene.detect(cup, "soft", model="classic", backend="auto", device=0), "classic")
    assert_strengths(damascene.detect(cup, model="classic", spectral_window=32))

    reduced = damascene.Detector("classic", spectral_pixels=1024)
    assert_strengths(reduced.detect(cup))
    assert reduced.report.spectral_scale == 0.5


def test_every_map_and_the_report(cup):
    detector = damascene.Detector("classic")
    assert detector.report is None
    names = ["thin", "unthinned", "soft", "local", "oriented", "eigenvectors", "textons", "ucm"]
    maps = detector.maps(cup, names)
    assert set(maps) == set(names)
    for name in ("thin", "unthinned", "soft", "local", "ucm"):
        assert_strengths(maps[name])
    assert_like(maps["soft"], "classic")
    assert_like(maps["ucm"], "classic-ucm")
    assert np.count_nonzero(maps["thin"]) < np.count_nonzero(maps["unthinned"])
    assert maps["oriented"].shape == (8, *SIZE)
    assert_allclose(maps["oriented"].max(axis=0).clip(0, 1), maps["soft"], atol=1e-5)
    assert_strengths(maps["eigenvectors"], (8, *SIZE))
    assert (maps["textons"].dtype, maps["textons"].max()) == (np.uint8, 31)

    report = detector.report
    assert report.backend in ("cuda", "cpu")
    assert isinstance(report.device, str)
    assert report.stages_ms["eigensolver"] > 0
    assert report.total_ms > 0
    assert report.peak_bytes > 0
    assert len(report.eigenvalues) == 9
    assert report.spectral_scale == 1
    assert report.converged is True
    assert_array_equal(detector.detect(cup), maps["thin"])

    # Asking for CUDA works exactly where the default takes it.
    if report.backend == "cuda":
        assert_like(damascene.detect(cup, "soft", model="classic", backend="cuda"), "classic")
    else:
        with pytest.raises(RuntimeError):
            damascene.detect(cup, backend="cuda")


def test_another_detectors_edges(edges):
    detector = damascene.Detector("classic")
    assert_like(detector.detect(image=edges, map="soft", mask=None, from_edges=True), "edges")
    assert_like(damascene.detect(edges, "soft", model="classic", from_edges=True), "edges")
    assert_masked(detector.maps(image=edges, names=["thin"], mask=MASK, from_edges=True)["thin"])
    assert_masked(detector.hierarchy(image=edges, mask=MASK, from_edges=True).cut())
    assert damascene.segment(edges, regions=3, model="classic", from_edges=True).max() == 3


def test_hierarchies():
    # A weak and a strong wall make three rooms, which are 10, 30 and 24 pixels wide.
    walls = 0.2 * (COLUMNS == 10) + 0.6 * (COLUMNS == 40)
    rooms = (24, [5, 25, 55])
    hierarchy = damascene.build_hierarchy(walls)
    assert isinstance(hierarchy, damascene.Hierarchy)
    assert hierarchy.parents[hierarchy.leaves[rooms]].tolist() == [3, 3, 4]
    weak, strong = hierarchy.heights[3:]
    assert 0 < weak < strong <= 1
    assert hierarchy.linkage()[:, 2:].tolist() == [[weak, 2], [strong, 3]]
    assert hierarchy.ucm()[24, [9, 39]].tolist() == [weak, strong]
    assert hierarchy.ucm(double_size=True)[49, [20, 80]].tolist() == [weak, strong]
    assert_array_equal(hierarchy.cut(), hierarchy.cut(threshold=0.2))
    assert hierarchy.cut(threshold=0)[rooms].tolist() == [1, 2, 3]
    assert hierarchy.cut(regions=2)[rooms].tolist() == [1, 1, 2]
    assert hierarchy.cut(threshold=0, min_area=11 * 48)[rooms].tolist() == [1, 1, 2]
    strokes = 7 * (COLUMNS == 2) + 9 * (COLUMNS == 60)
    assert hierarchy.spread(seeds=strokes)[rooms].tolist() == [7, 7, 9]
    stacked = damascene.build_hierarchy(oriented=np.stack([walls] * 8), backend="cpu")
    assert_allclose(stacked.ucm(), hierarchy.ucm(), atol=1e-5)


def test_kmeans():
    points = np.array([[0], [1], [10], [11], [12]])
    result = damascene.kmeans(points, 2)
    assert_allclose(result.centres[result.labels, 0], [0.5, 0.5, 11, 11, 11], atol=1e-5)
    assert result.converged
    assert result.iterations >= 1
    once = damascene.kmeans(
        points=points,
        clusters=2,
        start=np.array([[9.0], [2.0]]),
        max_iterations=1,
        seed=3,
        backend="cpu",
    )
    assert (once.labels.tolist(), once.iterations, once.converged) == ([1, 1, 0, 0, 0], 1, False)


def test_colours_and_textons(cup):
    gray = damascene.to_gray(cup)
    assert_allclose(gray, cup @ [0.299, 0.587, 0.114], atol=0.01)
    assert_allclose(damascene.to_gray(image=cup, backend="cpu"), gray, atol=1e-4)
    lab = damascene.to_lab(cup)
    assert_strengths(lab, (3, *SIZE))
    assert_allclose(damascene.to_lab(image=cup, backend="cpu"), lab, atol=1e-4)
    assert_allclose(damascene.quantise(lab) + 0.5, 25 * lab, atol=0.501)
    bins = damascene.quantise(values=np.array([[0.1, 0.9]]), bins=2, backend="cpu")
    assert (bins.tolist(), bins.dtype) == ([[0, 1]], np.uint8)

    responses = damascene.filter_responses(gray)
    assert responses.shape == (*SIZE, 34)
    assert responses.any()
    assert_allclose(damascene.filter_responses(gray=gray, backend="cpu"), responses, atol=1e-3)
    labels, centres = damascene.find_textons(gray)
    assert (labels.shape, labels.max(), centres.shape) == (SIZE, 63, (64, 34))
    assert damascene.find_textons(gray=gray, count=8, backend="cpu")[1].shape == (8, 34)


def test_gradients():
    step = 20 * (COLUMNS >= 32)
    gradients = damascene.half_disc_gradients(step, 25)
    assert gradients.shape == (3, 8, *SIZE)
    # Orientation 0 is upright, as the step is.
    assert gradients[0, 0, 24, 32] > 4 > 1 > gradients[0, 4, 24, 32]
    blurred = damascene.half_disc_gradients(
        labels=step, bins=2, radii=[5], smoothing=2, backend="cpu"
    )
    assert 0 < blurred[0, 0, 24, 32] < gradients[0, 0, 24, 32]
    fitted = damascene.fit_parabolas(gradients)
    assert fitted[0, 0, 24, 32] > 2
    first = damascene.fit_parabolas(gradients=gradients[:1], radii=[5], backend="cpu")
    assert_allclose(first, fitted[:1], atol=0.01)

    oriented, crests = damascene.orient_edges(1.0 * (abs(COLUMNS - 30) <= 2))
    assert oriented[0, 24, 30] > oriented[4, 24, 30]
    assert crests[24, 30] > 0.5 > crests[24, 28]
    assert not damascene.orient_edges(edges=np.zeros(SIZE), backend="cpu")[1].any()


def test_the_chain_of_stages_gives_reference(cup):
    mpb_weights = [146, 145, 163, 210, 243, 287, 166, 185, 204, 101, 111, 141]
    gpb_weights = [0, 0, 39, 50, 58, 69, 40, 44, 49, 24, 27, 170]
    cues = damascene.local_cues(cup, textons=64, radii=RADII)
    mpb = damascene.weigh_cues(cues, [w / 1e4 for w in mpb_weights])
    contours = damascene.suppress_nonmaxima(mpb)
    graph = damascene.intervening_contour(contours)
    assert isinstance(graph, damascene.StencilGraph)
    assert (len(graph.offsets), graph.weights.shape, graph.self_weight) == (40, (40, *SIZE), 1)
    pairs = damascene.smallest_eigenpairs(graph, 17)
    vectors = damascene.rescale_eigenvectors(pairs.vectors[1:])
    spb = damascene.spectral_pb(vectors, pairs.eigenvalues[1:])
    local = damascene.weigh_cues(cues, [w / 1e4 for w in gpb_weights])
    gpb = damascene.add_cue(spb, 0.0074, local)
    soft = damascene.max_over_orientations(gpb)
    assert_like(soft, "reference")
    kept = damascene.keep_on_contours(soft, contours)
    assert_array_equal(kept, soft * (contours > 0.05))
    thin = damascene.thin_to_skeleton(kept)
    assert 0 < np.count_nonzero(thin) < np.count_nonzero(kept)


# These are the smallest eigenvalues of a path of twelve nodes.
PATH_EIGENVALUES = 1 - np.cos(np.arange(3) * np.pi / 11)


def test_eigenpairs_of_a_stencil():
    graph = damascene.StencilGraph([(0, 1)], np.ones((1, 1, 12)))
    result = damascene.smallest_eigenpairs(graph, 3, tolerance=1e-3, max_iterations=200, seed=5)
    assert_allclose(result.eigenvalues, PATH_EIGENVALUES, atol=1e-3)
    assert result.vectors.shape == (3, 1, 12)
    assert result.residuals.max() < 1e-3
    assert result.converged
    lazy = damascene.StencilGraph(offsets=[(1, 0)], weights=np.ones((1, 12, 1)), self_weight=2)
    assert 0 < damascene.smallest_eigenpairs(lazy, 2).eigenvalues[1] < 0.6 * PATH_EIGENVALUES[1]


def test_eigenpairs_of_a_sparse_matrix():
    sparse = pytest.importorskip("scipy.sparse")
    result = damascene.smallest_eigenpairs(sparse.coo_matrix(np.eye(12, k=1) + np.eye(12, k=-1)), 3)
    assert_allclose(result.eigenvalues, PATH_EIGENVALUES, atol=0.01)
    assert result.vectors.shape == (3, 12)


def test_files(edges, tmp_path):
    for name, step in (("pgm/cup.pgm", 255), ("png/cup.png", 255), ("tiff/cup.tiff", 2**30)):
        damascene.write_map(tmp_path / Path(name).name, edges)
        for path in (tmp_path / Path(name).name, DATA / "maps" / name):
            assert_allclose(damascene.read_image(path), edges, atol=0.51 / step)
    damascene.write_map(path=str(tmp_path / "deep.png"), map=edges, format="png16")
    for path in (tmp_path / "deep.png", DATA / "maps/png16/cup.png"):
        found = damascene.read_image(path=str(path), max_pixels=48 * 64)
        assert_allclose(found, edges, atol=0.51 / 65535)
    damascene.write_map(tmp_path / "cup.npy", edges, "npy")
    assert_array_equal(np.load(tmp_path / "cup.npy"), edges)

    (tmp_path / "mat").mkdir()
    damascene.write_map(tmp_path / "mat/cup.mat", edges)
    released = damascene.score(DATA / "maps/mat", DATA / "truth")
    assert damascene.score(tmp_path / "mat", str(DATA / "truth")).curve == released.curve


def test_scores_of_folders(tmp_path):
    (tmp_path / "cup.mat").write_bytes(gzip.decompress((DATA / "maps/ucm2.mat.gz").read_bytes()))
    scores = damascene.score(
        predictions=tmp_path,
        ground_truth=DATA / "truth",
        thresholds=19,
        max_distance=2,
        nms=0,
        thin=True,
        invert=False,
        threads=1,
    )
    assert isinstance(scores, damascene.Scores)
    released = json.loads((DATA / "result/result.json").read_text())
    for name in ("ods", "ois", "ap", "r50", "threshold", "covering", "pri", "vi"):
        assert getattr(scores, name) == pytest.approx(released[name], abs=0.002), name
    assert_allclose(scores.curve, np.loadtxt(DATA / "result/eval_bdry_thr.txt"), atol=0.01)
    best = scores.per_image["cup"]
    assert (best.threshold, best.recall, best.precision, best.f) == tuple(best)
    assert best == pytest.approx((0.15, 0.7866, 0.9262, 0.8507), abs=0.002)


def test_scores_of_arrays(edges):
    truth = COLUMNS == 11
    line = 0.5 * (COLUMNS == 10)
    scores = damascene.score({"line": line}, {"line": truth}, max_distance=2)
    assert (scores.ods, len(scores.curve)) == (pytest.approx(1), 99)
    assert (scores.covering, scores.pri, scores.vi) == (None, None, None)
    inverted = damascene.score(
        {"line": 1 - line}, {"line": [truth, truth]}, max_distance=0.025, thin=False, invert=True
    )
    assert inverted.ods == pytest.approx(1)
    thick = np.exp(-((COLUMNS - 11.0) ** 2) / 8)
    assert damascene.score({"line": thick}, {"line": truth}, nms=1, thin=False).ods > 0.9
    from_memory = damascene.score({"cup": edges}, DATA / "truth", max_distance=2)
    assert from_memory.ods == pytest.approx(0.8311, abs=0.002)

    pairs = damascene.match_boundaries(line, truth, 1.2)
    assert sorted(pairs.tolist()) == [[64 * y + 10, 64 * y + 11] for y in range(48)]
    assert damascene.match_boundaries(detected=line, truth=truth, radius=0.5).shape == (0, 2)


def test_exceptions(cup, edges, seeds, tmp_path):
    calls = [
        (ValueError, lambda: damascene.detect(cup, "no-such-map")),
        (ValueError, lambda: damascene.detect(cup + 1, model="classic")),
        (ValueError, lambda: damascene.detect(cup, mask=MASK[:5])),
        (ValueError, lambda: damascene.detect(cup, backend="no-such-backend")),
        (ValueError, lambda: damascene.detect(cup, model="classic", textons=-1)),
        (ValueError, lambda: damascene.segment(cup, seeds=seeds, regions=2)),
        (ValueError, lambda: damascene.kmeans(edges, 0)),
        (ValueError, lambda: damascene.write_map(tmp_path / "map.unknown", edges)),
        (ValueError, lambda: damascene.score({"cup": edges[:5]}, {"cup": COLUMNS == 11})),
        (OSError, lambda: damascene.read_image(tmp_path / "missing.png")),
        (OSError, lambda: damascene.read_image(DATA / "set/images/cup.ppm", max_pixels=100)),
        (OSError, lambda: damascene.detect(cup, model=tmp_path / "missing.json")),
        (OSError, lambda: damascene.score(tmp_path / "missing", DATA / "truth")),
        (MemoryError, lambda: damascene.detect(cup, backend="cpu", memory=1000)),
        (RuntimeError, lambda: damascene.detect(cup, backend="cuda", device=9999)),
    ]
    for exception, call in calls:
        with pytest.raises(exception):
            call()
