"""The package works without `onnx` and `torch`, and says what needs them."""

import pytest
from conftest import python
from networks import model_named


def test_importing_the_package_imports_neither():
    code = "import sys, damascene; print({'onnx', 'torch'} & set(sys.modules))"
    assert python(code) == "set()"


@pytest.mark.parametrize(
    ("package", "call"),
    [
        ("onnx", "damascene.load_model('objects-open').save(path)"),
        ("torch", "import damascene.torch"),
    ],
)
def test_a_missing_package_is_named(package, call, tmp_path):
    code = f"""
import sys, damascene
sys.modules[{package!r}], path = None, {str(tmp_path / "a.onnx")!r}
try:
    {call}
except ImportError as error:
    print(error)
"""
    assert python(code).endswith(f"needs the package {package}; run `pip install {package}`")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["reference", "classic", "learned"])
def test_only_a_pixel_network_is_exported(name, tmp_path):
    with pytest.raises(ValueError, match=f"{name}: only a pixel network.* can be saved as ONNX"):
        model_named(name).save(tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())
