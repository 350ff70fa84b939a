"""Configures Sphinx. The references come from the public headers and the built Python package."""

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import damascene

ROOT = Path(__file__).resolve().parents[1]
HEADERS = sorted(ROOT.glob("*/include/damascene/*.hpp"), key=lambda path: path.name)
XML = ROOT / "build" / "doxygen"

project = "Damascene"
author = copyright = "the Damascene developers"
release = damascene.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
default_role = "literal"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_mock_imports = ["dask"]
autodoc_typehints = "signature"
autodoc_preserve_defaults = True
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
    directive = f".. doxygenfile:: {header.name}\n   :sections: innernamespace"
    return "\n".join(["", title, "-" * len(title), "", *opening, "", target, "", directive, ""])


def append_headers(_: Any, page: str, source: list[str]) -> None:
    if page == "reference/cpp":
        source[0] += "".join(map(section_of, HEADERS))


def setup(app: Any) -> None:
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", append_headers)
