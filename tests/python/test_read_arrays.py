"""An array from `read_image` remembers its file, but what its owner does to it counts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import coffee, deepened, gray, logo, save

import damascene

LEFT = np.broadcast_to(np.arange(180) < 70, (120, 180))


@pytest.fixture
def with_hole(tmp_path):
    return save(tmp_path / "a.tif", np.where(LEFT, np.nan, gray(coffee()) / 255).astype(np.float32))


def test_filled_pixels_are_seen(with_hole):
    image, valid = damascene.read_image(with_hole, return_mask=True)
    image *= 0.9
    assert not damascene.segment(image)[LEFT].any()
    image[~valid] = gray(coffee())[LEFT] / 255
    assert_array_equal(damascene.segment(image), damascene.segment(image.copy()))


def test_a_painted_ground_is_no_longer_transparent(tmp_path):
    image = damascene.read_image(save(tmp_path / "a.png", logo(0)))
    image[:] = coffee() / 255
    assert damascene.segment(image).all()


def test_a_lost_mask_is_refused_and_not_traced(with_hole):
    with pytest.raises(ValueError, match="NaN"):
        damascene.detect(np.array(damascene.read_image(with_hole)))


@pytest.mark.parametrize("range", [(0.1, 0.9), (0, 1)])
def test_a_range_of_floats_means_the_floats(tmp_path, range):
    image = damascene.read_image(save(tmp_path / "a.png", coffee()))
    assert_array_equal(
        damascene.detect(image, range=range), damascene.detect(image.copy(), range=range)
    )
    image /= 3
    assert_array_equal(
        damascene.detect(image, range="auto"), damascene.detect(image.copy(), range="auto")
    )


def test_a_pool_takes_each_frame_of_one_buffer(tmp_path):
    buffer = damascene.read_image(save(tmp_path / "a.png", coffee()))
    frames = [np.roll(buffer, 30 * shift, 1) for shift in range(4)]

    def refilled():
        for frame in frames:
            buffer[:] = frame
            yield buffer

    for found, frame in zip(damascene.DetectorPool().detect(refilled()), frames, strict=True):
        assert_array_equal(found, damascene.detect(frame))


def test_a_pool_keeps_what_the_file_said(tmp_path):
    path = save(tmp_path / "a.png", deepened(gray(coffee()), 12))
    (found,) = damascene.DetectorPool().detect([damascene.read_image(path)])
    assert_array_equal(found, damascene.detect(path))


def test_a_mask_of_many_labels_keeps_them_all(tmp_path):
    y, x = np.indices((120, 180))
    labels = np.where((y % 12 < 8) & (x % 12 < 8), y // 12 * 15 + x // 12 + 1, 0).astype(np.uint8)
    image, mask = save(tmp_path / "a.png", coffee()), save(tmp_path / "mask.png", labels)
    assert_array_equal(damascene.segment(image, mask=mask) > 0, labels > 0)
