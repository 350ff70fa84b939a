"""Every map's value stays on its pixel's bottom right corner."""

import numpy as np
import pytest
import scipy.io
import torch
from PIL import Image
from recipe.augmentation import Augmentation, crop_grid, sample_crops
from recipe.dataset import Dataset
from recipe.distillation import uneven_shapes
from recipe.drawings import boundary_strengths
from recipe.images import read_map, write_map
from recipe.labelling import unmirror
from recipe.masks import fill_masked, place_rims
from recipe.ridges import find_ridges
from recipe.targets import ridges, write_lines, write_targets


def square_and_target():
    image = torch.full((3, 64, 64), 40.0)
    image[:, 27:37, 26:39] = 220
    return image, ridges(boundary_strengths(image))


def centroids(weights):
    places = torch.arange(weights.shape[-1])
    sums = torch.stack([weights.sum(-1) @ places.float(), weights.sum(-2) @ places.float()], -1)
    return sums / weights.sum((-2, -1))[..., None]


@pytest.mark.parametrize("unresampled", [0.0, 1.0])
def test_crops_keep_targets_on_the_corners(unresampled):
    image, target = square_and_target()
    planes = torch.cat([image, 255 * target[None]]).round().byte()[None]
    dataset = Dataset(planes, torch.tensor([[64.0, 64.0]]), torch.ones(1), None)
    settings = Augmentation(rotated=1, recoloured=0, unresampled=unresampled, zoom=1.2)
    torch.manual_seed(0)
    batch = sample_crops(dataset, 32, 61, 61, settings)
    gray = batch.rgb.mean(1)
    dark, bright = (gray.flatten(1).quantile(q, 1)[:, None, None] for q in (0.4, 0.98))
    square = ((gray - dark) / (bright - dark)).clamp(0.2, 0.8) - 0.2
    offsets = centroids(square) - centroids(batch.targets[:, 0])
    # A few crops cut the square or show a part of its mirror image.
    assert (offsets - 0.5).abs().quantile(0.9) < 0.05


def test_the_map_of_a_mirror_image_comes_back_in_place():
    image, target = square_and_target()
    assert torch.equal(unmirror(ridges(boundary_strengths(image.flip(-1)))), target)


def test_a_step_has_its_ridge_on_the_column_before_it():
    image = torch.zeros(3, 12, 20)
    image[..., 10:] = 255
    found = find_ridges(torch.logit(ridges(boundary_strengths(image)), 1e-4))
    assert found.nonzero().tolist() == [[row, 9] for row in range(12)]


def test_a_slope_has_no_ridge():
    assert not find_ridges(torch.linspace(0, 2, 20).sqrt().expand(12, 20)).any()


def test_a_target_is_the_mean_over_annotators(tmp_path):
    line = np.zeros((9, 20), np.uint8)
    line[:, 5] = 1
    annotators = np.array([[{"Boundaries": line}, {"Boundaries": np.roll(line, 10, 1)}]])
    scipy.io.savemat(tmp_path / "a.mat", {"groundTruth": annotators})
    write_targets(tmp_path, tmp_path / "out", centred=False)
    assert read_map(tmp_path / "out" / "a.png")[4, 3:8].tolist() == [17, 77, 128, 77, 17]


def test_a_centred_line_is_shared_by_the_corners_on_both_sides(tmp_path):
    line = np.zeros((9, 20), np.uint8)
    line[:, 5] = 254
    Image.fromarray(line).save(tmp_path / "a.png")
    write_targets(tmp_path, tmp_path / "out", centred=True)
    assert read_map(tmp_path / "out" / "a.png")[4, 3:7].tolist() == [95, 205, 205, 95]


def test_uneven_crops_are_odd_and_even_at_every_level():
    for sides in zip(*uneven_shapes(320), strict=True):
        for level in range(5):
            assert {-(-side // 2**level) % 2 for side in sides} == {0, 1}


def test_a_teachers_map_is_traced_where_it_is_plain(tmp_path):
    lines = torch.zeros(12, 30)
    lines[:, 9], lines[:, 20] = 0.5, 0.05
    write_map(tmp_path / "maps" / "a.png", ridges(lines))
    write_lines(tmp_path / "maps", 0.1, tmp_path / "lines")
    assert read_map(tmp_path / "lines" / "a.png").nonzero().tolist() == [[y, 9] for y in range(12)]


def test_a_mask_is_filled_with_the_mirror_image_and_then_fades():
    columns = torch.arange(120.0).expand(1, 5, 120)
    filled, kept = fill_masked(columns, columns[0] < 40)
    assert filled[0, 2, 38:43].tolist() == [38, 39, 39, 38, 37]
    assert kept[2, [39, 71, 87, 103]].tolist() == [1, 1, 0.5, 0]


def test_a_crops_rim_is_filled_nearly_as_a_mask_is():
    grid = crop_grid(120, 120, 1, torch.device("cpu"))
    rims = place_rims(torch.tensor([0, 0.9, 0.5, 0.1, 0.5, 0.5]).view(6, 1, 1, 1, 1), 120, 120, 1)
    points, kept = rims.mirror(grid)
    valid = (points[0] == grid).all(-1)
    exact, exactly_kept = fill_masked(grid.movedim(2, 0), valid)
    near = exactly_kept == 1
    assert 0.3 < valid.float().mean() < 0.7
    assert (points[0] - exact.movedim(0, 2)).norm(dim=-1)[near].mean() < 1.5
    assert (kept[0, 0] - exactly_kept)[20:-20, 20:-20].abs().max() < 0.05
