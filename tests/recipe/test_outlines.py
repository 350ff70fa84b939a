"""SAM 2's masks as a teacher."""

import numpy as np
import pytest
import torch
import transformers
from recipe.images import list_images, read_map
from recipe.outlines import boundary_map, summed_outlines


def half_plane(column, steepness=4.0):
    """The logits of a mask of 64×64 cells that ends before `column`."""
    return (steepness * (column - 0.5 - torch.arange(64))).clamp(-20, 20).expand(64, 64)


def middle_row(masks, predicted_iou=1.0, size=(128, 128)):
    outlines = summed_outlines(torch.stack(masks), torch.full([len(masks)], predicted_iou))
    return boundary_map(outlines, *size)[size[0] // 2]


@pytest.mark.parametrize("size", [(128, 128), (80, 96), (128, 64)])
def test_an_outline_peaks_on_the_column_before_the_end_of_its_mask(size):
    row, last = middle_row([half_plane(24)], size=size), 24 * size[1] // 64 - 1
    assert row.argmax() == last
    assert abs(row[last - 1] - row[last + 1]) < 1e-3
    assert row[last] > 0.8 > 0.01 > row[last + 5]


def test_an_outline_is_stronger_where_more_masks_end():
    row = middle_row([half_plane(40)] * 7 + [half_plane(24)])
    assert row[79] > row[47] + 0.2


def test_poor_and_vague_masks_and_gaps_at_the_border_leave_no_outline():
    assert middle_row([half_plane(24)], predicted_iou=0.3).max() == 0
    assert middle_row([half_plane(24, steepness=0.15)]).max() == 0
    assert middle_row([half_plane(62)]).max() == 0


def test_sam_labels_every_image_for_a_student(tiny, tmp_path):
    stages = {"embed_dim_per_stage": [8, 16, 32, 64], "blocks_per_stage": [1, 1, 2, 1]}
    backbone = transformers.Sam2HieraDetConfig(
        hidden_size=8, num_attention_heads_per_stage=[1] * 4, global_attention_blocks=[3], **stages
    )
    config = transformers.Sam2Config(
        vision_config=transformers.Sam2VisionConfig(
            backbone_config=backbone,
            backbone_channel_list=[64, 32, 16, 8],
            backbone_feature_sizes=[[32, 32], [16, 16], [8, 8]],
        ),
        prompt_encoder_config={"image_size": 128},
    )
    transformers.Sam2Model(config).save_pretrained(tmp_path / "sam")
    options = "--clicks", 2, "--device", "cpu", "--out", tmp_path
    tiny.run("outline", tmp_path / "sam", tiny.images, *options)
    for image in list_images(tiny.images):
        assert read_map(tmp_path / "outlines" / image.name).shape == (75, 75)
        assert np.load(tmp_path / "features" / f"{image.stem}.npy").shape == (64, 5, 5)
