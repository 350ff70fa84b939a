"""Runs the recipe once in a tiny form, on drawings and with small random encoders."""

import sys
from pathlib import Path

import pytest
import torch
import transformers

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "models"))

from recipe.cli import main

torch.set_num_threads(1)


def tiny_encoders():
    torch.manual_seed(0)
    dinov2 = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=4, num_attention_heads=2, image_size=56, patch_size=14
    )
    hiera = transformers.Sam2HieraDetConfig(
        hidden_size=8,
        embed_dim_per_stage=[8, 16, 32, 64],
        blocks_per_stage=[1, 1, 2, 1],
        num_attention_heads_per_stage=[1, 1, 1, 1],
        global_attention_blocks=[3],
    )
    return {
        "dinov2": transformers.Dinov2Model(dinov2),
        "hiera": transformers.Sam2HieraDetModel(hiera),
    }


class TinyRecipe:
    def __init__(self, folder):
        self.folder = folder
        self.images = folder / "drawings" / "images"
        self.targets = folder / "drawings" / "targets"
        self.labels = folder / "labels"
        self.student = folder / "student.safetensors"

    def run(self, *arguments):
        main([str(argument) for argument in arguments])

    def teach(self, encoder, out, *more):
        outputs = "--output", "objects", self.targets, "--output", "details", self.targets
        sizes = "--steps", 4, "--batch", 2, "--crop", 64, "--device", "cpu"
        self.run("teach", self.folder / encoder, self.images, *outputs, *sizes, "--out", out, *more)

    def distil(self, out, *more):
        taught = "--source", self.images, self.labels / "objects", 1
        network = "--widths", 16, 16, 32, 16, 16, "--blocks", 0, 1, 0, 0, 0
        sizes = "--steps", 10, "--batch", 2, "--crop", 48, "--device", "cpu"
        features = "--features", self.labels / "features"
        self.run("distil", *taught, *features, *network, *sizes, "--out", out, *more)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    recipe = TinyRecipe(tmp_path_factory.mktemp("recipe"))
    recipe.run("draw", "--count", 6, "--side", 75, "--out", recipe.folder / "drawings")
    teachers = []
    for name, encoder in tiny_encoders().items():
        encoder.save_pretrained(recipe.folder / name)
        teachers.append(recipe.folder / f"{name}.safetensors")
        recipe.teach(name, teachers[-1])
    recipe.run(
        "label", recipe.images, "--teachers", *teachers, "--device", "cpu", "--out", recipe.labels
    )
    recipe.distil(recipe.student)
    return recipe
