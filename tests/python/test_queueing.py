"""A network's maps of CUDA arrays are queued on the caller's stream, and can be captured."""

import gc
import threading

import numpy as np
import pytest
from conftest import need_gpu
from numpy.testing import assert_array_equal

import damascene


@pytest.fixture
def torch():
    need_gpu()
    return pytest.importorskip("torch")


@pytest.mark.parametrize("kind", ["soft", "unthinned", "thin"])
@pytest.mark.parametrize("count", [None, 5])
def test_a_call_returns_while_the_stream_is_busy(torch, photo, kind, count):
    host = photo if count is None else np.stack([np.roll(photo, n, 1) for n in range(count)])
    detector, given = damascene.Detector(), torch.from_numpy(host).cuda()
    with torch.cuda.stream(torch.cuda.Stream()):
        image = torch.zeros_like(given)
        for _ in range(3):
            found = detector.detect(image, kind)
        torch.cuda.synchronize()
        torch.cuda._sleep(2_000_000_000)
        slept = torch.cuda.current_stream().record_event()
        image.copy_(given)
        found = detector.detect(image, kind)
        assert not slept.query()
        assert_array_equal(found.cpu().numpy(), damascene.detect(host, kind))
        assert detector.report.stages_ms["network"] > 0


@pytest.mark.parametrize("model", ["objects", "details"])
def test_a_captured_call_outlives_its_detector_and_other_threads_calls(torch, photo, model):
    detector = damascene.Detector(model)
    batch = torch.rand(3, 3, *photo.shape[:2], device="cuda", dtype=torch.half)
    detector.detect(batch, channels_first=True)
    graph, beside = torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        found = detector.detect(batch, channels_first=True)
        thread = threading.Thread(
            target=lambda one: beside.append(one.detect(photo)), args=[detector]
        )
        thread.start()
        thread.join()
    del detector, thread
    gc.collect()
    assert_array_equal(beside[0], damascene.detect(photo, model=model))
    for _ in range(2):
        batch.uniform_()
        graph.replay()
        assert torch.equal(found, damascene.detect(batch, model=model, channels_first=True))


def test_cupy_captures_a_call(photo):
    need_gpu()
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        image = cupy.zeros(photo.shape, "uint8")
        damascene.detect(image)
        stream.begin_capture()
        found = damascene.detect(image)
        graph = stream.end_capture()
        image.set(photo)
        graph.launch()
        assert_array_equal(found.get(), damascene.detect(photo))


def test_a_call_that_must_wait_says_so_and_leaves_the_capture_whole(torch, photo):
    image = torch.from_numpy(photo).cuda()
    mask = image[..., 0] > 50
    detector, gpb = damascene.Detector(), damascene.Detector("reference")
    expected = detector.detect(image)
    calls = [
        lambda: gpb.detect(image),
        lambda: detector.detect(image, "ucm"),
        lambda: detector.detect(image, mask=mask),
    ]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in calls:
            with pytest.raises(ValueError, match="cannot be captured in a CUDA graph"):
                call()
        found = detector.detect(image)
    graph.replay()
    assert torch.equal(found, expected)


def test_bad_floats_give_nan_and_the_next_wait_says_why(torch, photo):
    detector, floats = damascene.Detector(), torch.from_numpy(photo).cuda().float()
    for wait in (lambda: detector.report, lambda: detector.detect(photo)):
        found = detector.detect(torch.stack([floats, floats / 255]))
        assert found[0].isnan().all()
        assert torch.equal(found[1], detector.detect(floats / 255))
        with pytest.raises(ValueError, match=f"the values run from {photo.min()} to {photo.max()}"):
            wait()
        wait()


def test_no_bad_image_goes_untold(torch, photo):
    detector, floats = damascene.Detector(), torch.from_numpy(photo).cuda().float()
    with pytest.raises(ValueError, match="row 0, column 0"):
        detector.detect(floats, mask=floats[..., 0] > 50)
    damascene.detect(floats)
    with pytest.raises(ValueError, match="its maps are NaN"):
        damascene.detect(floats / 255, model="details")

    frame, graph = floats / 255, torch.cuda.CUDAGraph()
    detector.detect(frame)
    with torch.cuda.graph(graph):
        detector.detect(frame)
    graph.replay()
    assert detector.report.backend == "cuda"
    frame.copy_(floats)
    graph.replay()
    with pytest.raises(ValueError, match="its maps are NaN"):
        _ = detector.report
