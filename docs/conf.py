"""Configures Sphinx. The references come from the public headers and the built Python package."""

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import latex2mathml.converter
from docutils.nodes import SkipNode

import damascene

ROOT = Path(__file__).resolve().parents[1]
HEADERS = sorted(ROOT.glob("*/include/damascene/*.hpp"), key=lambda path: path.name)
TOPICS = {
    "Detecting": ["_detector", "_pool", "_models"],
    "Regions": ["_regions", "_outlines", "_drawing"],
    "Files": ["_files", "_vector_files"],
    "Scoring": ["_scoring", "_results"],
    "Training": ["_training"],
    "Stages": ["_kmeans", "_localcues", "_contours", "_spectral", "_learned"],
}
PUBLIC_PARTS = (
    "briefdescription detaileddescription innernamespace innerclass typedef enum func var "
    "public-type public-func public-attrib"
)
XML = ROOT / "build" / "doxygen"

project = "Damascene"
author = copyright = "the Damascene developers"
release = damascene.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_math_renderer = "mathml"
default_role = "literal"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_mock_imports = ["dask", "torch"]
autodoc_typehints = "signature"
html_title = f"{project} {release}"
maximum_signature_line_length = 90
breathe_projects = {project: os.fspath(XML)}
breathe_default_project = project
breathe_default_members = ("members", "undoc-members")
breathe_show_include = False
# Each header opens the namespace again, which Sphinx takes for a second declaration.
suppress_warnings = ["duplicate_declaration.cpp"]


def run_doxygen(_: Any) -> None:
    settings = {
        "INPUT": " ".join(f'"{header}"' for header in HEADERS),
        "XML_OUTPUT": f'"{XML}"',
        "EXCLUDE_SYMBOLS": "damascene::detail damascene::detail::*",
        **dict.fromkeys(["EXTRACT_ALL", "GENERATE_XML", "QUIET", "WARN_AS_ERROR"], "YES"),
        **dict.fromkeys(["GENERATE_HTML", "GENERATE_LATEX", "AUTOLINK_SUPPORT"], "NO"),
    }
    text = "".join(f"{key} = {value}\n" for key, value in settings.items())
    subprocess.run(["doxygen", "-"], input=text, text=True, check=True)


def section_of(header: Path) -> str:
    """Begins with the header's opening comment, which Doxygen leaves out."""
    lines = header.read_text(encoding="utf-8").splitlines()
    comment = itertools.takewhile(lambda line: line.startswith("//"), lines)
    opening = [re.sub(r"([\\|*])", r"\\\1", line[3:]) for line in comment]
    target = f"Its CMake target is `damascene::{header.parents[2].name}`."
    title = f"damascene/{header.name}"
    directive = f".. doxygenfile:: {header.name}\n   :sections: {PUBLIC_PARTS}"
    return "\n".join(["", title, "-" * len(title), "", *opening, "", target, "", directive, ""])


def python_sections() -> str:
    topic_of = {f"damascene.{one}": topic for topic, modules in TOPICS.items() for one in modules}
    sections = {topic: f"\n{topic}\n{'-' * len(topic)}\n" for topic in TOPICS}
    for name in sorted(damascene.__all__, key=str.swapcase):
        found = getattr(damascene, name)
        kind = "class" if isinstance(found, type) else "function"
        sections[topic_of[found.__module__]] += f"\n.. auto{kind}:: damascene.{name}\n"
        sections[topic_of[found.__module__]] += "   :members:\n" * (kind == "class")
    sections["Detecting"] += "\n.. autofunction:: damascene.dask.detect\n"
    in_torch = "\nPyTorch\n-------\n\n.. automodule:: damascene.torch\n   :members:\n"
    return "".join(sections.values()) + in_torch


def append_references(_: Any, page: str, source: list[str]) -> None:
    if page == "reference/cpp":
        source[0] += "".join(map(section_of, HEADERS))
    elif page == "reference/python":
        source[0] += python_sections()


def write_mathml(writer: Any, node: Any) -> None:
    """MathML needs no script from the internet, so the site also works offline."""
    display = "block" if node.tagname == "math_block" else "inline"
    mathml = latex2mathml.converter.convert(node.astext(), display=display)
    writer.body.append(f"<p>{mathml}</p>" if display == "block" else mathml)
    raise SkipNode


def is_placeholder(_: Any, kind: str, name: str, member: Any, *rest: Any) -> bool | None:
    """A named tuple's signature already lists its fields."""
    return True if (member.__doc__ or "").startswith("Alias for field") else None


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", append_references)
    app.connect("autodoc-skip-member", is_placeholder)
