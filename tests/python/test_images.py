import _thread
import pickle
import threading
import warnings

import numpy as np
import pytest
from conftest import save_pnm
from numpy.testing import assert_array_equal

import damascene


@pytest.fixture
def valid(photo):
    valid = np.ones(photo.shape[:2], bool)
    valid[:9, :20] = False
    return valid


def test_alpha_hides_its_pixels_and_joins_a_given_mask(library, photo, valid):
    rgba = library.put(np.dstack([photo, valid * np.uint8(255)]))
    right = np.broadcast_to(np.arange(61) > 5, valid.shape)
    on_white = np.where(valid[..., None], photo, np.uint8(255))
    found = damascene.detect(rgba, "soft", mask=library.put(right))
    expected = damascene.detect(library.put(on_white), "soft", mask=library.put(right))
    assert_array_equal(library.get(found), library.get(expected))
    labels = damascene.segment(rgba, mask=library.put(right))
    assert_array_equal(library.get(labels) > 0, valid & right)
    with pytest.raises(ValueError, match="the fourth channel"):
        damascene.detect(rgba * 0)


def test_a_transparent_pictures_hierarchy_pickles_with_its_silhouette(photo, valid):
    hierarchy = damascene.Detector().hierarchy(np.dstack([photo, valid * np.uint8(255)]))
    copy = pickle.loads(pickle.dumps(hierarchy))
    assert copy.ucm()[7:10, 2:15].max(0).min() > 0.2
    assert_array_equal(copy.ucm(), hierarchy.ucm())
    assert_array_equal(copy.cut() > 0, valid)


def test_deep_integers_are_stretched_where_they_lie(library, photo):
    deep = photo.astype(np.int16) * 16
    found = library.get(damascene.detect(library.put(deep), "soft"))
    assert_array_equal(found, damascene.detect(deep.astype(np.uint16), "soft"))
    assert np.corrcoef(found.ravel(), damascene.detect(photo, "soft").ravel())[0, 1] > 0.97
    ranged = damascene.detect(library.put(deep), "soft", range=(0, 4080))
    assert_array_equal(library.get(ranged), damascene.detect(photo, "soft"))


def test_a_mask_without_zeros_is_refused(library, photo, valid):
    with pytest.raises(ValueError, match="would leave nothing out"):
        damascene.detect(library.put(photo), mask=library.put(np.where(valid, 1, -1)))
    found = damascene.detect(library.put(photo), mask=library.put(np.where(valid, 1, np.nan)))
    assert_array_equal(library.get(found), damascene.detect(photo, mask=valid))


def test_segment_takes_what_detect_takes(library, photo):
    batch = library.put(np.stack([photo, photo[::-1]]).transpose(0, 3, 1, 2).copy())
    labels = library.get(damascene.segment(batch, regions=3, channels_first=True))
    for image, own in zip(batch, labels, strict=True):
        assert_array_equal(
            library.get(damascene.segment(image, regions=3, channels_first=True)), own
        )
    assert labels.max() == 3


def test_no_call_drops_a_masked_arrays_mask(photo, valid, tmp_path):
    def masked(array):
        return np.ma.masked_array(array, np.broadcast_to(~valid.T, array.T.shape).T)

    ones = np.ones(valid.shape, np.int32)
    assert damascene.measure_regions(masked(ones))[0].pixels == valid.sum()
    assert damascene.measure_regions(ones, masked(np.where(valid, 7, -99)))[0].mean == (7,)
    assert_array_equal(damascene.build_hierarchy(masked(ones / 2)).leaves >= 0, valid)
    assert_array_equal(damascene.segment(photo, mask=masked(ones)) > 0, valid)
    damascene.write_map(tmp_path / "a.npy", masked(ones / 2))
    assert_array_equal(np.load(tmp_path / "a.npy"), valid / 2)
    for call in (damascene.local_cues, damascene.to_lab):
        with pytest.raises(ValueError, match="cannot leave out"):
            call(masked(photo))
    with pytest.raises(ValueError, match="cannot leave out"):
        damascene.kmeans(masked(ones / 2), 2)


def test_a_masked_array_is_masked_but_not_for_a_pure_colour(photo, valid):
    photo[20, 20] = 255, 0, 0
    expected = damascene.detect(photo, "soft", mask=valid)
    as_rasterio_reads_it = np.ma.masked_equal(photo * valid[..., None], 0)
    assert_array_equal(damascene.detect(as_rasterio_reads_it, "soft"), expected)
    floats = photo / np.float32(255)
    floats[~valid, 1] = np.nan
    assert_array_equal(damascene.detect(np.ma.masked_invalid(floats), "soft"), expected)
    (pooled,) = damascene.DetectorPool().detect([as_rasterio_reads_it], "soft")
    assert_array_equal(pooled, expected)
    assert not damascene.segment(as_rasterio_reads_it[..., 2])[~valid].any()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1", "CMYK"])
def test_a_pil_image_is_taken_for_what_it_shows(photo, valid, mode):
    pillow = pytest.importorskip("PIL.Image")
    image = pillow.fromarray(np.dstack([photo, valid * np.uint8(255)]))
    image = (image if "A" in mode else image.convert("RGB")).convert(mode)
    shown = np.asarray(image.convert("RGB"))
    expected = damascene.detect(
        np.where(valid[..., None] | ("A" not in mode), shown, np.uint8(255))
    )
    assert_array_equal(damascene.detect(image), expected)


def test_a_batch_gives_each_images_maps(library, photo, valid):
    images = np.stack([photo, photo[::-1], photo[:, ::-1]])
    masks = np.stack([valid, ~valid, valid])
    detector, names = damascene.Detector(), ["thin", "oriented", "ucm"]
    last = detector.maps(library.put(images), names, mask=library.put(masks))
    planar = library.put(images.transpose(0, 3, 1, 2).copy())
    first = detector.maps(planar, names, mask=library.put(masks), channels_first=True)
    for number, image in enumerate(planar):
        alone = detector.maps(image, names, mask=library.put(masks[number]), channels_first=True)
        for name in names:
            assert_array_equal(library.get(last[name][number]), library.get(alone[name]))
            assert_array_equal(library.get(first[name][number]), library.get(alone[name]))
    with pytest.raises(ValueError, match="channels_first=True"):
        damascene.detect(planar)
    images[1] //= 8
    with pytest.warns(UserWarning, match="a narrow range"):
        damascene.detect(library.put(images))
        # A GPU's array is only queued, and the next call that waits gives its warning.
        damascene.detect(photo)


def test_a_narrow_range_gets_the_programs_warning(library, photo):
    with pytest.warns(UserWarning, match="a narrow range.* 10 %") as caught:
        damascene.detect(library.put(photo // 8))
        # A GPU's array is only queued, and the next call that waits gives its warning.
        damascene.detect(photo)
    assert caught[0].filename == __file__
    dark = np.zeros((40, 40), np.uint8)
    dark[::2], dark[5, 7] = 9, 255
    with warnings.catch_warnings(action="error"):
        damascene.detect(library.put(dark))


def test_read_image_gives_what_the_program_reads(photo, valid, tmp_path):
    path = save_pnm(tmp_path / "a.ppm", photo.astype(np.uint16) * 16)
    assert np.ptp(damascene.read_image(path)) == 1
    low, high = np.percentile(photo[..., ::-1], [2, 98], axis=(0, 1))
    expected = np.clip((photo[..., ::-1] - low) / (high - low), 0, 1)
    assert damascene.read_image(path, bands=[3, 2, 1], range="2%:98%") == pytest.approx(expected)
    assert damascene.count_pages(path) == 1
    with pytest.raises(ValueError, match="range must be"):
        damascene.read_image(path, range="2:98")

    place = damascene.Georeference((100, 2, 0, 500, 0, -2))
    damascene.write_map(tmp_path / "b.tif", np.where(valid, 0.5, np.nan), georeference=place)
    image, mask, found = damascene.read_image(
        tmp_path / "b.tif", return_mask=True, return_georeference=True
    )
    assert_array_equal(image, valid / 2)
    assert_array_equal(mask, valid)
    assert found.transform == place.transform
    assert_array_equal(damascene.read_image(tmp_path / "b.tif").mask, ~valid)


def test_arrays_of_five_bands_give_a_model_that_takes_five(photo):
    image = np.dstack([photo, photo[..., :2]])
    model = damascene.Trainer([image], [photo[..., 0] > 200], steps=2).train()
    assert model.bands == [1, 2, 3, 4, 5]
    assert damascene.detect(image, model=model).shape == photo.shape[:2]
    with pytest.raises(ValueError, match="must be H×W×5"):
        damascene.detect(photo, model=model)


def test_ctrl_c_stops_a_long_detection(photo):
    detector = damascene.Detector("reference", backend="cpu", threads=2)
    expected = detector.detect(photo)
    large = np.tile(photo, (30, 30, 1))
    outputs = {"thin": np.full(large.shape[:2], -1, np.float32)}
    arguments = large, damascene._native.Description(), None, outputs
    threading.Timer(0.2, _thread.interrupt_main).start()
    # The untouched map shows that the work was stopped, and not merely followed by the signal.
    with pytest.raises(KeyboardInterrupt):
        detector._engines.call(damascene._arrays.Place(), damascene._native.detect, *arguments)
    assert (outputs["thin"] == -1).all()
    assert_array_equal(detector.detect(photo), expected)
