"""`damascene.torch` gives the library's maps, learns, and makes models that the library runs."""

import copy
import pickle

import numpy as np
import pytest
from conftest import need_gpu
from networks import (
    BUILT_IN,
    OWN,
    as_planes,
    assert_agree,
    batches,
    drawing,
    library_maps,
    model_named,
    photograph,
)

import damascene
from damascene._network_file import unpack

torch = pytest.importorskip("torch")

from damascene.torch import Calibration, Network  # noqa: E402

# The library rounds a transformer's weights to float16, and the module does not.
FOR_TRANSFORMERS = {"tolerance": 1e-3, "differing_ridges": 0.02}


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield request.param


def planes(images, device="cpu"):
    return torch.from_numpy(as_planes(images)).to(device)


def maps_of(network, images, device="cpu"):
    with torch.no_grad():
        return [map.cpu().numpy() for map in network(planes(images, device))[:2]]


def description_of(model):
    return unpack(damascene._models.native_model(model).file(), "model")[0]


def learn(network, images, steps=3):
    """Teaches a line along the middle, and returns the losses."""
    lines = torch.zeros_like(images[:, 0])
    lines[:, lines.shape[1] // 2] = 1
    optimiser, losses = torch.optim.Adam(network.parameters(), 1e-4), []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(network(images).logits, lines)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


@pytest.mark.parametrize("name", BUILT_IN + OWN)
def test_the_maps_are_the_librarys(name, device):
    network = Network(model_named(name)).to(device)
    limits = FOR_TRANSFORMERS if network.architecture.transformer else {}
    for images in batches(network.architecture.channels):
        expected = library_maps(model_named(name), images)
        assert_agree(maps_of(network, images, device), expected, **limits)


@pytest.mark.parametrize("size", [(9, 705), (530, 901)])
def test_a_transformer_blends_the_librarys_windows(size, device):
    model, images = model_named("small transformer"), photograph(*size)[None]
    found = maps_of(Network(model).to(device), images, device)
    assert_agree(found, library_maps(model, images), **FOR_TRANSFORMERS)


def test_it_takes_gray_and_bytes():
    model, gray = model_named("objects-open"), np.uint8(255 * photograph(33, 41, 1))[None]
    assert_agree(maps_of(Network(model), gray), library_maps(model, gray[..., 0]))


def test_the_logits_are_those_of_the_soft_map():
    network, images = Network("objects-open"), planes(photograph(33, 41)[None])
    soft, _, logits = network(images)
    torch.testing.assert_close(soft, (logits.sigmoid() - 0.005).relu() / 0.995)
    assert torch.equal(logits, network.logits(images))
    assert torch.equal(logits, network.eval()(images).logits)
    assert torch.equal(logits, network.calibration.apply(network.uncalibrated_logits(images)))


@pytest.mark.parametrize(("name", "size"), [("full size", (5, 6)), ("small transformer", (2, 710))])
def test_the_gradient_for_the_image_is_right(name, size):
    torch.manual_seed(0)
    network = Network(model_named(name)).double()
    images = torch.rand(1, 3, *size, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(network, images, eps=1e-8, fast_mode=True)


@pytest.mark.parametrize("name", ["objects-open", "small transformer"])
def test_every_weight_has_a_finite_gradient_even_on_flat_areas(name, device):
    network = Network(model_named(name)).to(device)
    sum(map.mean() for map in network(planes(drawing(33, 41)[None], device))).backward()
    assert all(w.grad.isfinite().all() and w.grad.any() for w in network.parameters())


@pytest.mark.parametrize("name", ["details", "small transformer"])
@pytest.mark.parametrize("form", ["half", "float16", "bfloat16"])
def test_it_runs_and_learns_in_short_floats(name, form, device):
    network, images = Network(model_named(name)).to(device), planes(drawing(33, 41)[None], device)
    expected = network(images).soft
    if form == "half":
        maps = network.half()(images)
    else:
        with torch.autocast(device, getattr(torch, form)):
            maps = network(images)
    assert {map.dtype for map in maps} == {torch.float32}
    torch.testing.assert_close(maps.soft, expected, rtol=0, atol=5e-2 if "b" in form else 5e-3)
    maps.logits.mean().backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


@pytest.mark.parametrize("name", ["full size", "small transformer"])
def test_it_compiles_as_one_graph(name, device):
    network, images = Network(model_named(name)).to(device), photograph(33, 41)[None]
    compiled = torch.compile(network, fullgraph=True, dynamic=False, backend="aot_eager")
    found = compiled(planes(images, device))
    torch.testing.assert_close(found, network(planes(images, device)))
    found.logits.mean().backward()
    assert all(weight.grad.any() for weight in network.parameters())


@pytest.mark.parametrize("name", ["objects-open", "five bands", "small transformer"])
def test_a_trained_network_is_a_model_that_the_library_runs(name, tmp_path):
    network = Network(model_named(name))
    images = photograph(43, 61, network.architecture.channels)[None]
    before, losses = maps_of(network, images)[0], learn(network, planes(images), steps=6)
    assert losses[-1] < losses[0]
    network.save(tmp_path / "mine.safetensors")
    model = damascene.load_model(tmp_path / "mine.safetensors")
    saved, after = library_maps(model, images)[0], maps_of(network, images)[0]
    # The file's rounding is slight beside what was learned.
    assert np.abs(saved - after).mean() < 0.2 * np.abs(before - after).mean()
    assert model.bands == model_named(name).bands


def test_what_was_measured_on_other_weights_is_dropped():
    network, original = Network("objects-open"), description_of("objects-open")
    assert "ranges" in original
    assert description_of(network.to_model()) == original
    assert description_of(copy.deepcopy(network).half().to_model()) == original
    learn(network, planes(photograph(16, 16)[None]), steps=1)
    trained = description_of(network.to_model())
    assert ("ranges" in trained, trained["thresholds"]) == (False, {})
    assert trained["training"]["terms"] == original["training"]["terms"]
    assert "steps" not in trained["training"]
    assert network.to_model({"ucm": 0.25}).threshold == 0.25


def test_calibrating_recovers_the_share_of_annotators():
    network, images = Network("objects-open"), planes(photograph(64, 96)[None])
    lines = torch.full((1, 64, 96), 0.3)
    with pytest.raises(ValueError, match="slope"):
        network.calibrate([(images, lines)])
    wanted = Calibration(0.7, -1.5)
    with torch.no_grad():
        lines = wanted.apply(network.uncalibrated_logits(images)).sigmoid()
    fitted = network.calibrate([(images, lines)])
    # A stronger ridge within two pixels raises a few of the fractions.
    assert (fitted.slope, fitted.offset) == pytest.approx((0.7, -1.5), abs=0.2)
    model, images = network.to_model(), photograph(33, 41)[None]
    assert model.threshold is None
    assert_agree(maps_of(network, images), library_maps(model, images))


def test_the_calibration_travels_with_the_state_and_with_a_pickle():
    network, other = Network(model_named("full size")), Network(model_named("full size"))
    network.calibration = Calibration(1.2345, -0.5)
    other.load_state_dict(network.half().state_dict())
    assert other.calibration == pickle.loads(pickle.dumps(network)).calibration
    assert other.calibration == Calibration(1.2345, -0.5)


def test_bad_arguments_are_named():
    network, images = Network(model_named("full size")), torch.rand(1, 3, 8, 8)
    with pytest.raises(ValueError, match="reference: only a pixel network"):
        Network("reference")
    for bad in images[0], images.permute(0, 2, 3, 1), images[:, :, :0]:
        with pytest.raises(ValueError, match="must be N×3×H×W"):
            network(bad)
    with pytest.raises(ValueError, match="floats in"):
        network(images.long())
    with pytest.raises(TypeError, match="must be a tensor"):
        network(images.numpy())
    with pytest.raises(ValueError, match="values from 0 to 1"):
        network.calibrate([(images, 255 * images[:, 0])])
    with pytest.raises(ValueError, match="finds no ridge"):
        network.calibrate([(0 * images, images[:, 0])])
    with pytest.raises(ValueError, match="not of 'soft'"):
        network.to_model({"soft": 0.5})
    with pytest.raises(ValueError, match="threshold is 2"):
        network.to_model({"thin": 2})


@pytest.mark.parametrize(("name", "value"), [("full size", 1e6), ("small transformer", np.nan)])
def test_weights_that_diverged_are_not_saved(name, value, tmp_path):
    network = Network(model_named(name))
    with torch.no_grad():
        next(w for w in network.parameters() if w.ndim == 4)[0] = value
    with pytest.raises(ValueError, match="not finite"):
        network.save(tmp_path / "mine.safetensors")
    assert not list(tmp_path.iterdir())
