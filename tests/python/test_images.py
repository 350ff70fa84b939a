import _thread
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


def test_alpha_is_a_mask_and_joins_a_given_one(library, photo, valid):
    rgba = library.put(np.dstack([photo, valid * np.uint8(200)]))
    right = np.broadcast_to(np.arange(61) > 5, valid.shape)
    found = damascene.detect(rgba, "soft", mask=library.put(right))
    expected = damascene.detect(library.put(photo), "soft", mask=library.put(valid & right))
    assert_array_equal(library.get(found), library.get(expected))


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
    expected = damascene.detect(
        np.asarray(image.convert("RGB")), mask=valid if "A" in mode else None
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
    with pytest.warns(UserWarning, match="a sliver"):
        damascene.detect(library.put(images))


def test_a_narrow_range_gets_the_programs_warning(library, photo):
    with pytest.warns(UserWarning, match="a sliver of the range 0 to 255") as caught:
        damascene.detect(library.put(photo // 8))
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="range 0 to 65535.* from 400 to 3584"):
        damascene.detect(photo.astype(np.uint16) * 16)
    dark = np.zeros((40, 40), np.uint8)
    dark[::2], dark[5, 7] = 9, 255
    with warnings.catch_warnings(action="error"):
        damascene.detect(library.put(dark))


def test_read_image_gives_what_the_program_reads(photo, valid, tmp_path):
    path = save_pnm(tmp_path / "a.ppm", photo.astype(np.uint16) * 16)
    with pytest.warns(UserWarning, match="a.ppm: the image uses a sliver"):
        damascene.read_image(path)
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
    with pytest.raises(OSError, match=r"is NaN.*with its mask"):
        damascene.read_image(tmp_path / "b.tif")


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
    threading.Timer(0.2, _thread.interrupt_main).start()
    # The untouched map shows that the work was stopped, and not merely followed by the signal.
    with pytest.raises(KeyboardInterrupt):
        detector._engines.call(
            damascene._arrays.Place(), damascene._native.detect, large, None, outputs
        )
    assert (outputs["thin"] == -1).all()
    assert_array_equal(detector.detect(photo), expected)
