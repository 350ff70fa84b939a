"""These helpers give pixel networks of every kind, and compare their maps with the library's."""

import functools
import warnings

import numpy as np
import pytest
from conftest import ROOT

import damascene
from damascene._network_file import in_integers, pack

BUILT_IN = ["objects", "objects-open", "details", "objects-large"]
OWN = ["fine-tuned", "five bands", "full size", "small transformer"]


def layer(name, source, inputs, outputs, kernel=3, stride=1, add=None, upsample=False, relu=True):
    shape = {"in_channels": inputs, "out_channels": outputs, "kernel": kernel, "stride": stride}
    return {"name": name, "input": source, **shape, "add": add, "upsample": upsample, "relu": relu}


def random_model(layers, transformer=None):
    """Returns a model without `drops_flanks`, whose flat areas are not quite 0."""
    random, tensors = np.random.default_rng(0), {}

    def add(name, *shape):
        weight = random.normal(size=shape).astype(np.float32) / float(np.prod(shape[1:])) ** 0.5
        key = f"{name}.weight"
        tensors.update(in_integers(key, weight) if transformer else {key: np.float16(weight)})
        tensors[f"{name}.bias"] = np.float32(random.normal(0, 0.1, shape[0]))

    for one in layers:
        add(one["name"], one["out_channels"], one["kernel"], one["kernel"], one["in_channels"])
    description = {
        "version": 4 if transformer else 3,
        "inputs": [{"name": "rgb", "channels": 3, "mean": 0.4, "scale": 3}],
        "layers": layers,
        "output": {"layer": layers[-1]["name"], "depth_to_space": False},
        "calibration": {"slope": 0.2, "offset": 1},
        "thresholds": {},
    }
    if transformer:
        description["transformer"] = transformer
        width, side = transformer["width"], transformer["cell"] + 2 * transformer["overlap"]
        add("patches", width, side, side, 3)
        tensors["positions"] = np.float16(random.normal(size=(5, 5, width)))
        for block in (f"block{number}" for number in range(transformer["blocks"])):
            add(f"{block}.qkv", 3 * width, width)
            add(f"{block}.project", width, width)
            add(f"{block}.expand", transformer["hidden_width"], width)
            add(f"{block}.contract", width, transformer["hidden_width"])
            for part in ("norm1.gain", "norm1.bias", "norm2.gain", "norm2.bias"):
                tensors[f"{block}.{part}"] = np.float32(random.normal("gain" in part, 0.2, width))
    return damascene.Model("random", pack(description, tensors))


def small_transformer():
    """Its taps are out of order, and its coarsest layer is coarser than its tokens."""
    layers = [layer("stem", "rgb", 3, 4, kernel=1)]
    for level in (1, 2, 3, 4):
        layers.append(layer(f"down{level}", layers[-1]["name"], 4, 4, stride=2))
    layers += [
        layer("joined", "tokens", 128, 4, kernel=1),
        layer("down5", "joined", 4, 4, stride=2),
    ]
    for skip in ("down4", "down3", "down2", "down1", "stem"):
        layers.append(layer(f"up-{skip}", skip, 4, 4, 1, add=layers[-1]["name"], upsample=True))
    sizes = {"cell": 16, "overlap": 2, "width": 64, "heads": 1, "hidden_width": 32, "blocks": 2}
    transformer = sizes | {"epsilon": 1e-6, "taps": [1, 0], "tap_epsilon": 1e-5}
    return random_model([*layers, layer("head", "up-stem", 4, 1, relu=False)], transformer)


def fine_tuned(channels):
    image, lines = photograph(48, 48, channels), np.eye(48, dtype=bool)
    with warnings.catch_warnings(action="ignore"):
        trainer = damascene.Trainer([image], [lines], from_model="details", steps=2, backend="cpu")
        return trainer.train()


@functools.cache
def model_named(name):
    if name == "fine-tuned":
        return fine_tuned(3)
    if name == "five bands":
        return fine_tuned(5)
    if name == "small transformer":
        return small_transformer()
    if name == "full size":
        # These names would clash with each other or with attributes, as those of parameters.
        layers = [layer("a.b", "rgb", 3, 7, kernel=1), layer("a_b", "a.b", 7, 7, add="a.b")]
        return random_model([*layers, layer("keys", "a_b", 7, 1, relu=False)])
    if name not in damascene._native.model_names:
        pytest.skip(f"this build has no {name}")
    return damascene.load_model(name)


def with_channels(rgb, channels):
    return np.ascontiguousarray(np.dstack([rgb, rgb**2])[..., :channels], np.float32)


def photograph(height, width, channels=3):
    content = (ROOT / "examples/coffee.ppm").read_bytes()
    columns, rows = map(int, content.split()[1:3])
    pixels = np.frombuffer(content[-3 * rows * columns :], np.uint8).reshape(rows, columns, 3)
    part = np.pad(pixels[100:, 120:], ((0, height), (0, width), (0, 0)), "symmetric")
    return with_channels(part[:height, :width] / 255, channels)


def drawing(height, width, channels=3):
    """Its flat areas reach the borders, and a dot and a bar differ from them in one band."""
    y, x = np.mgrid[:height, :width]
    image = np.full((height, width, 3), (0.9, 0.8, 0.3))
    image[np.hypot(y - 0.4 * height, x - 0.3 * width) < 0.3 * height] = 0.1, 0.2, 0.7
    image[2 * x + y > 1.9 * width] = 0.3, 0.6, 0.1
    image = with_channels(image, channels)
    image[-6, 9, -1] -= 1 / 255
    image[:3, width // 2 :, 1] = 0
    return image


def batches(channels):
    """Yields N×H×W×C images of even, odd and tiny sizes."""
    yield np.stack([photograph(75, 101, channels), drawing(75, 101, channels)])
    yield photograph(32, 64, channels)[None]
    yield photograph(43, 22, channels)[None, ..., [1] * channels]
    for size in (1, 1), (1, 9), (11, 1), (2, 2), (3, 5):
        yield photograph(*size, channels)[None]


def as_planes(images):
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2))


def library_maps(model, images):
    detector = damascene.Detector(model, backend="cpu", precision="float", size="full")
    with warnings.catch_warnings(action="ignore"):
        return [
            np.stack([detector.detect(i, map) for i in images]) for map in ("soft", "unthinned")
        ]


def assert_agree(found, expected, tolerance=2e-5, differing_ridges=0.002):
    """A ridge at a tie may fall on either side, so a share of them may differ."""
    (soft, unthinned), (expected_soft, expected_unthinned) = found, expected
    np.testing.assert_allclose(soft, expected_soft, rtol=0, atol=tolerance, strict=True)
    np.testing.assert_array_equal(unthinned, soft * (unthinned > 0), strict=True)
    differing = (unthinned > 0) != (expected_unthinned > 0)
    assert differing.sum() <= differing_ridges * np.count_nonzero(expected_unthinned)
