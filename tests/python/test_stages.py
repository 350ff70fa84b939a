import json

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import damascene


def test_the_stages_chain_into_the_detectors_maps(library, photo):
    weights = json.loads((ROOT / "models/reference.json").read_text())["colour"]
    cues = damascene.local_cues(library.put(photo))
    thinned = damascene.suppress_nonmaxima(damascene.weigh_cues(cues, weights["mpb"]))
    pairs = damascene.smallest_eigenpairs(
        damascene.intervening_contour(thinned), 17, tolerance=1e-3
    )
    spb = damascene.spectral_pb(
        damascene.rescale_eigenvectors(pairs.vectors[1:]), pairs.eigenvalues[1:]
    )
    gpb = damascene.add_cue(spb, weights["spb"], damascene.weigh_cues(cues, weights["gpb"]))
    thin = damascene.thin_to_skeleton(
        damascene.keep_on_contours(damascene.max_over_orientations(gpb), thinned)
    )

    expected = damascene.Detector("reference", tolerance=1e-3).maps(
        photo, ["thin", "oriented", "ucm"]
    )
    assert_allclose(library.get(gpb), expected["oriented"], atol=2e-3)
    assert_allclose(library.get(thin), expected["thin"], atol=2e-3)
    assert_array_equal(
        library.get(damascene.build_hierarchy(library.put(expected["oriented"])).ucm()),
        expected["ucm"],
    )


def test_the_cues_parts_chain_into_the_cues(library, photo):
    image = library.put(photo)
    cues = library.get(damascene.local_cues(image))
    gray = damascene.to_gray(image)
    textons, centres = damascene.find_textons(gray)
    bins = damascene.quantise(damascene.to_lab(image))[0]
    brightness = damascene.half_disc_gradients(bins, int(bins.max()) + 1, [3, 5, 10], smoothing=2.5)
    assert_array_equal(library.get(damascene.fit_parabolas(brightness, [3, 5, 10])), cues[:3])
    assert_array_equal(
        library.get(damascene.fit_parabolas(damascene.half_disc_gradients(textons, len(centres)))),
        cues[9:],
    )

    responses = library.get(damascene.filter_responses(gray))
    nearest = ((responses[:, :, None] - library.get(centres)) ** 2).sum(-1).argmin(-1)
    assert (nearest == library.get(textons)).mean() > 0.98


def test_thick_edges_get_a_ridge(library):
    edges = np.zeros((20, 30), np.float32)
    edges[:, 12:17] = 1
    oriented, ridges = map(library.get, damascene.orient_edges(library.put(edges)))
    assert_array_equal(np.flatnonzero(ridges[10]), [14])
    assert oriented[:, 10, 14].argmax() == 0


def test_kmeans_finds_blobs_and_takes_a_start(library):
    centres = np.array([[0, 0], [50, 0], [0, 80]])
    points = centres.repeat(100, 0) + np.random.default_rng(1).integers(-3, 4, (300, 2))
    result = damascene.kmeans(library.put(points), 3, seed=1)
    assert result.converged
    assert_allclose(
        library.get(result.centres)[library.get(result.labels)[::100]],
        points.reshape(3, 100, 2).mean(1),
        atol=1e-4,
    )
    start = library.put(centres[::-1].astype(np.float32))
    assert_array_equal(
        library.get(damascene.kmeans(library.put(points), 3, start=start).labels),
        np.repeat([2, 1, 0], 100),
    )
    assert_array_equal(library.get(start), centres[::-1])


def test_kmeans_gives_its_inertia_and_assigns_new_points(library):
    points = np.random.default_rng(2).random((400, 3))
    one, many = (damascene.kmeans(library.put(points), 25, starts=n) for n in (1, 20))
    centres, labels = library.get(many.centres), library.get(many.labels)
    assert_allclose(many.inertia, np.square(points - centres[labels]).sum(), rtol=1e-5)
    assert many.inertia < one.inertia
    assert_array_equal(
        library.get(damascene.assign_clusters(library.put(points[:9]), many.centres)), labels[:9]
    )


def random_graph():
    graph = scipy.sparse.random(120, 120, 0.04, random_state=1) + scipy.sparse.eye(120, k=1)
    return (graph + graph.T).tocsr()


def test_a_sparse_matrix_gets_scipys_eigenpairs(library):
    graph = random_graph()
    degrees = np.diag(graph.toarray().sum(1))
    values, vectors = scipy.linalg.eigh(degrees - graph.toarray(), degrees)
    if library.name == "cupy":
        given = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(graph)
    else:
        given = (
            graph.tocoo()
            if library.name == "numpy"
            else library.put(graph.toarray()).to_sparse_csr()
        )
    result = damascene.smallest_eigenpairs(given, 5, tolerance=1e-4)
    assert_allclose(result.eigenvalues, values[:5], atol=1e-5)
    assert_allclose(
        abs(library.get(result.vectors) @ degrees @ vectors[:, :5]), np.eye(5), atol=0.02
    )


def test_unsorted_rows_are_taken_and_left_alone():
    order = np.random.default_rng(1).permutation(120)
    shuffled = random_graph()[order][:, order]
    columns = shuffled.indices.copy()
    assert_allclose(
        *(
            damascene.smallest_eigenpairs(graph, 4, tolerance=1e-3).eigenvalues
            for graph in (shuffled, random_graph())
        ),
        atol=1e-5,
    )
    assert_array_equal(shuffled.indices, columns)


def test_a_solver_that_stops_early_warns_and_gives_its_best():
    with pytest.warns(RuntimeWarning, match="best pairs"):
        result = damascene.smallest_eigenpairs(random_graph(), 5, tolerance=1e-5, max_iterations=2)
    assert not result.converged and np.isfinite(result.vectors).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: damascene.smallest_eigenpairs(scipy.sparse.triu(random_graph()), 2), "symmetric"),
        (lambda: damascene.smallest_eigenpairs(random_graph()[:9], 2), "N×N"),
        (lambda: damascene.smallest_eigenpairs(np.eye(3), 2), "sparse matrix"),
        (lambda: damascene.to_lab(np.full((5, 5, 3), 255.0)), "must lie in"),
        (lambda: damascene.find_textons(np.full((5, 5), np.nan)), "must lie in"),
        (lambda: damascene.kmeans(np.zeros(5), 2), "N×D"),
        (lambda: damascene.kmeans(np.zeros((5, 2)), 2, start=np.zeros((3, 2))), "2×2"),
        (lambda: damascene.assign_clusters(np.zeros((5, 2)), np.zeros((3, 4))), "K×2"),
        (lambda: damascene.half_disc_gradients(np.full((5, 5), 300), 9), "from 0 to 255"),
        (lambda: damascene.suppress_nonmaxima(np.zeros((5, 5, 8))), "8×H×W"),
        (lambda: damascene.local_cues(np.zeros((5, 5)), radii=[[1, 2, 3]]), "four lists"),
        (lambda: damascene.keep_on_contours(np.zeros((5, 5)), [[0]]), "but is a list"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_learned_cue_gives_the_local_map(photo, library):
    pb, ridges = map(library.get, damascene.learned_pb(library.put(photo), "learned"))
    assert (ridges == damascene.detect(photo, "local", model="learned")).all()
    assert (pb[ridges > 0] == ridges[ridges > 0]).all() and pb.sum() > ridges.sum() > 0
    with pytest.raises(ValueError, match="no networks"):
        damascene.learned_pb(photo, "reference")
