"""Runs each page's samples in order. It needs build/, and the Python package on the path."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import damascene

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Training is cut to two steps, since the default takes minutes on a CPU.
SHELL = 'damascene() { [ "$1" != train ] || set -- "$@" --steps 2; command damascene "$@"; }\n'


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_cpp(code, installation):
    """Builds with the manual's own CMakeLists.txt. A sample without `main` is only linked."""
    project = dict(blocks_of(ROOT / "docs/library.md"))["cmake"]
    others = " ".join(set(re.findall(r"target (damascene::\w+)", code)))
    Path("CMakeLists.txt").write_text(f"{project}target_link_libraries(app PRIVATE {others})\n")
    Path("main.cpp").write_text(code if "int main" in code else code + "int main() {}\n")
    build = "cmake -B build -DCMAKE_PREFIX_PATH={} && cmake --build build && build/app"
    subprocess.run(build.format(installation), shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_samples_run(page, stand_ins, installation, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "page"))
    monkeypatch.setenv("PATH", str(installation / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "1")
    monkeypatch.setattr(damascene, "Trainer", functools.partial(damascene.Trainer, steps=2))
    names = {}
    for language, code in blocks_of(page):
        if language == "python":
            exec(compile(code, f"a sample of {page.name}", "exec"), names)
        elif language == "sh":
            subprocess.run(["bash", "-eo", "pipefail", "-c", SHELL + code], check=True)
        elif language == "cpp":
            run_cpp(code, installation)
        else:
            assert language in ("bash", "cmake", "text")


def test_the_references_name_every_call():
    """This needs the site that scripts/build-docs makes."""
    python, cpp = (
        (ROOT / f"build/site/reference/{name}.html").read_text("utf-8")
        for name in ("python", "cpp")
    )
    assert [name for name in damascene.__all__ if f'id="damascene.{name}"' not in python] == []
    headers = "".join(path.read_text("utf-8") for path in ROOT.glob("*/include/damascene/*.hpp"))
    # clang-format names a namespace at its end only if it has several lines.
    private = r"namespace detail \{(\n[^\n]*\n\}\n|.*?\n\}  // namespace detail)"
    public = re.sub(private, "", headers, flags=re.DOTALL)
    functions = re.findall(r"^(?:void|Index|Scores|Hierarchy) (\w+)\(", public, re.MULTILINE)
    assert len(functions) > 30
    assert [name for name in functions if f">{name}<" not in cpp] == []
