import numpy as np
import pytest

import damascene

da = pytest.importorskip("dask.array")
pytest.importorskip("damascene.dask")


@pytest.fixture
def strip(photo):
    """Returns an image that is several chunks long."""
    return np.tile(photo, (1, 70, 1))


@pytest.mark.parametrize(("model", "map"), [("objects", "thin"), ("details", "soft")])
def test_chunks_on_a_local_cluster_give_the_whole_images_map(strip, model, map):
    distributed = pytest.importorskip("distributed")
    image = strip if map == "thin" else strip.transpose(1, 0, 2)
    lazy = damascene.dask.detect(da.from_array(image, chunks=(700, 700, 1)), map, model=model)
    assert lazy.npartitions > 2
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        found = lazy.compute()
    np.testing.assert_array_equal(found, damascene.detect(image, map, model=model))


def test_a_labelled_array_keeps_its_coordinates_and_its_nodata(photo):
    xarray = pytest.importorskip("xarray")
    stored = photo.astype(np.int16) * 10
    stored[:, :5] = -1
    coordinates = {"band": [1, 2, 3], "y": 2.0 * np.arange(43), "x": 3.0 * np.arange(61)}
    scene = xarray.DataArray(
        stored.transpose(2, 0, 1), coordinates, attrs={"_FillValue": -1}
    ).chunk()
    found = damascene.dask.detect(scene, "soft", range=(0, 2550))
    assert found.dims == ("y", "x")
    assert found.x.equals(scene.x)
    np.testing.assert_allclose(
        found, damascene.detect(photo, "soft", mask=stored[..., 0] >= 0), atol=1e-2
    )


def test_nan_masks_and_the_bands_may_come_first(photo):
    floats = photo / np.float32(255)
    floats[:7] = np.nan
    found = damascene.dask.detect(da.from_array(floats.transpose(2, 0, 1))).compute()
    np.testing.assert_array_equal(found, damascene.detect(floats, mask=floats[..., 0] >= 0))


def test_all_chunks_share_one_range_and_one_ground(strip):
    deep = (strip * np.linspace(1, 16, strip.shape[1])[:, None]).astype(np.uint16)
    alpha = np.where(np.arange(strip.shape[1]) < 2500, 0, 65535).astype(np.uint16)
    rgba = np.dstack([deep, np.broadcast_to(alpha, strip.shape[:2])])
    for image, options in ((deep, {}), (deep, {"range": "2%:98%"}), (rgba, {})):
        lazy = damascene.dask.detect(da.from_array(image, chunks=700), **options)
        assert lazy.npartitions > 2
        np.testing.assert_array_equal(lazy, damascene.detect(image, **options))
    with pytest.raises(ValueError, match="the fourth channel"):
        damascene.dask.detect(da.from_array(rgba[:, :2500]))


def test_a_narrow_range_gives_one_warning_but_a_dull_chunk_none(photo, recwarn):
    dull = np.tile(photo // 8, (8, 8, 1))
    damascene.dask.detect(da.from_array(dull, 150), model="details").compute()
    assert ["narrow range" in str(one.message) for one in recwarn] == [True]
    recwarn.clear()
    dull[:43, :61] = photo
    damascene.dask.detect(da.from_array(dull, 150), model="details").compute()
    assert not recwarn


def test_nothing_is_read_where_nothing_is_left_to_decide():
    def fail(block):
        raise AssertionError("a chunk was read")

    array = da.zeros((3000, 3000), np.uint16, chunks=1000).map_blocks(fail, meta=np.uint16([[]]))
    assert damascene.dask.detect(array, range=(0, 4095), size="full").shape == (3000, 3000)


def test_what_cannot_be_chunked_is_refused_at_once_with_the_reason(photo):
    array = da.from_array(photo)
    with pytest.raises(ValueError, match=r"format 3.*depend on the whole image"):
        damascene.dask.detect(array, model="reference")
    with pytest.raises(ValueError, match="'thin' or 'soft'"):
        damascene.dask.detect(array, "ucm")
    with pytest.raises(ValueError, match="must hold one of uint8"):
        damascene.dask.detect(array.astype(bool))
