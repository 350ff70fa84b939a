"""The pretrained encoders that teachers are built on: DINOv2, and the Hiera of SAM 2."""

from typing import Any

import transformers
from torch import Tensor, cat, nn
from torch.nn import functional
from transformers.initialization import no_init_weights


class Encoder(nn.Module):
    """Gives features by level, where level n has 1/2^n of the image's resolution."""

    def __init__(self, backbone: transformers.PreTrainedModel, channels: dict[int, int]) -> None:
        super().__init__()
        self.backbone = backbone
        self.channels = channels
        for name, parameter in backbone.named_parameters():
            # The gradient of their bicubic resampling is slow, and 200 images teach them nothing.
            if "pos_embed" in name or "position_embeddings" in name:
                parameter.requires_grad_(False)


class Dinov2(Encoder):
    """Sees the image enlarged, so that a token covers 8×8 pixels."""

    CELL = 8
    TAPS = 4
    TAP_EPSILON = 1e-5

    def __init__(self, backbone: transformers.PreTrainedModel) -> None:
        super().__init__(backbone, {3: self.TAPS * backbone.config.hidden_size})
        self.keeps_class_token = True

    def tapped_blocks(self) -> tuple[int, ...]:
        count = len(self.backbone.encoder.layer)
        return tuple(count * (tap + 1) // self.TAPS - 1 for tap in range(self.TAPS))

    def forward(self, image: Tensor) -> dict[int, Tensor]:
        grid = [side // self.CELL for side in image.shape[2:]]
        size = [cells * self.backbone.config.patch_size for cells in grid]
        tokens = self.backbone.embeddings(functional.interpolate(image, size, mode="bilinear"))
        if not self.keeps_class_token:
            tokens = tokens[:, 1:]
        tapped, taps = self.tapped_blocks(), []
        for number, block in enumerate(self.backbone.encoder.layer):
            tokens = block(tokens)
            if number in tapped:
                cells = tokens[:, -grid[0] * grid[1] :]
                taps.append(functional.layer_norm(cells, cells.shape[-1:], eps=self.TAP_EPSILON))
        return {3: cat(taps, -1).unflatten(1, grid).permute(0, 3, 1, 2)}


class Hiera(Encoder):
    """Sees the image at twice its size, which is nearer to the size that SAM 2 learned from."""

    def __init__(self, backbone: transformers.PreTrainedModel) -> None:
        super().__init__(backbone, dict(enumerate(backbone.config.embed_dim_per_stage, 1)))

    def forward(self, image: Tensor) -> dict[int, Tensor]:
        enlarged = functional.interpolate(image, scale_factor=2.0, mode="bilinear")
        stages = self.backbone(enlarged).intermediate_hidden_states
        return {level: stage.permute(0, 3, 1, 2) for level, stage in enumerate(stages, 1)}


ENCODERS = {"dinov2": Dinov2, "sam2_hiera_det_model": Hiera}


def pretrained_encoder(name_or_folder: str) -> Encoder:
    kind = transformers.AutoConfig.from_pretrained(name_or_folder).model_type
    if kind not in (*ENCODERS, "sam2", "sam2_video"):
        raise ValueError(f"{name_or_folder} is a {kind} model, not DINOv2 or SAM 2")
    model = transformers.AutoModel.from_pretrained(name_or_folder).float()
    backbone = model if kind in ENCODERS else model.vision_encoder.backbone
    return ENCODERS[backbone.config.model_type](backbone)


def untrained_encoder(config: dict[str, Any]) -> Encoder:
    # Drawing a large encoder's random weights takes far longer than loading its trained ones.
    with no_init_weights():
        backbone = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**config))
    return ENCODERS[config["model_type"]](backbone.float())
