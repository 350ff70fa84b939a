import pickle

import numpy as np
import pytest
from conftest import python

import damascene


def crops(photo):
    return [photo[: 30 + i, i:] for i in range(7)]


def test_results_come_in_order_and_equal_a_detectors(photo, library):
    pool = pickle.loads(pickle.dumps(damascene.DetectorPool("classic", detectors_per_device=2)))
    results = pool.maps(map(library.put, crops(photo)), ["soft", "ucm"])
    for image, maps in zip(crops(photo), results, strict=True):
        for name, found in maps.items():
            assert (library.get(found) == damascene.detect(image, name, model="classic")).all()


def test_masks_edges_and_hierarchies(photo):
    pool = damascene.DetectorPool("classic", devices="all")
    edges, mask = photo[..., 0], np.arange(61) + np.zeros((43, 1)) > 9
    masked, whole = pool.hierarchies([edges, edges], masks=[mask, None], from_edges=True)
    expected = damascene.Detector("classic").hierarchy(edges, mask=mask, from_edges=True)
    assert (masked.leaves == expected.leaves).all() and whole.leaves.min() == 0
    with pytest.raises(ValueError, match="shorter"):
        list(pool.detect([photo, photo], masks=[mask]))


def test_it_reads_little_ahead_and_a_frame_may_be_reused(photo):
    read, frame = [], np.empty_like(photo)

    def frames():
        for shift in range(100):
            frame[...] = np.roll(photo, shift, axis=1)
            read.append(shift)
            yield frame

    results = damascene.DetectorPool("classic", detectors_per_device=1).detect(frames())
    assert (next(results) == damascene.detect(photo, model="classic")).all()
    assert len(read) <= 4


@pytest.mark.parametrize("bad", [object(), np.full((9, 9), 2.0)])
def test_a_bad_image_raises_in_its_turn_and_the_pool_goes_on(photo, bad):
    pool = damascene.DetectorPool("classic")
    results = pool.detect([photo, bad, photo])
    assert next(results).max() > 0.3
    with pytest.raises(ValueError):
        next(results)
    assert len(list(pool.detect([photo]))) == 1


def test_bad_options_are_refused_at_once():
    for options in ({"devices": "0"}, {"devices": [-1]}, {"backend": "gpu"}, {"scale": 2}):
        with pytest.raises(ValueError):
            damascene.DetectorPool(**options)


def test_a_forked_child_opens_a_pool_of_its_own():
    code = """
import os, numpy, damascene
pool = damascene.DetectorPool("classic", backend="cpu")
image = numpy.eye(20)
[before] = pool.detect([image])
if os.fork() == 0:
    os._exit(int((next(pool.detect([image])) != before).any()))
print(os.wait()[1])"""
    assert python(code) == "0"
