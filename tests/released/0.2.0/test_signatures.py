"""Every call of release 0.2.0 still takes its arguments, and every class has its members."""

import inspect
import json
from pathlib import Path

import pytest

import damascene

RELEASED = json.loads((Path(__file__).parents[1] / "data/v0_2_0/python.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_the_name_takes_its_released_arguments(name):
    outer, _, member = name.partition(".")
    found = getattr(damascene, outer)
    if member in getattr(found, "__annotations__", {}):
        return
    found = getattr(found, member) if member else found
    for positional, keywords in RELEASED[name]:
        signature = inspect.signature(found)
        assert list(signature.parameters)[: len(positional)] == positional
        signature.bind(*positional, **dict.fromkeys(keywords))
