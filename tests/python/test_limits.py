"""A small file that claims much is read cheaply, or refused by a stated limit."""

import numpy as np
import pytest

import damascene


def test_a_file_that_is_no_model_is_refused_with_the_cause(tmp_path):
    path = tmp_path / "a.safetensors"
    for content, size, cause in (
        (b"", 0, "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:", 130, "a Git LFS pointer"),
        (b"", 3 << 30, "past the limit of 256 MB"),
    ):
        with path.open("wb") as file:
            file.write(content)
            file.truncate(size)
        for call in (damascene.load_model, damascene.Detector):
            with pytest.raises(OSError, match=f"a.safetensors: .*{cause}"):
                call(path)


def test_a_model_is_not_saved_under_another_formats_name(tmp_path):
    with pytest.raises(ValueError, match=r"x\.pt: .* ends in \.safetensors"):
        damascene.load_model("details").save(tmp_path / "x.pt")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("interleave", ["band", "pixel"])
def test_a_sparse_raster_gives_some_of_its_400_bands_but_not_all(tmp_path, interleave):
    rasterio = pytest.importorskip("rasterio")
    path = tmp_path / "b.tif"
    layout = {"tiled": True, "sparse_ok": True, "interleave": interleave, "compress": "deflate"}
    rasterio.open(path, "w", "GTiff", 1600, 1600, 400, dtype="uint16", **layout).close()
    assert np.shape(damascene.read_image(path, bands=[1, 2, 400])) == (1600, 1600, 3)
    cause = "b.tif: 400 bands of 1600x1600 are past the limit .* limit of 256000000"
    with pytest.raises(OSError, match=cause):
        damascene.read_image(path, bands="all")
