"""Every notebook, alone, under Colab's Python, libraries and way of showing things."""

import os
import shutil
from pathlib import Path

import address
import nbformat
import pytest
from address import ROOT
from book_extension import build_wheel

pytestmark = pytest.mark.colab

COLAB = ROOT / "_build/colab"  # which `make colab` builds
AS_TEXT = "application/vnd.google.colaboratory.intrinsic+json"
QUICK = ("04-m-norm", "assignment-1")
NOTEBOOKS = [path for path in address.notebooks() if path.is_relative_to(ROOT / "book")]
# A student's copy draws nothing until it is solved, so the masters run too.
MASTERS = [path for path in address.notebooks() if path not in NOTEBOOKS]


def case(path):
    is_quick = path.stem in QUICK and (path in MASTERS or "course" not in path.parts[-2])
    needs = pytest.mark.data(*nbformat.read(path, 4).metadata.get("fairbook_data", []))
    name = f"{path.stem}-solved" if path in MASTERS else path.stem
    if is_quick:
        name += "-quick"
    return pytest.param(path, id=name, marks=needs)


def shown_as_text(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.data["text/plain"] for output in outputs if AS_TEXT in output.get("data", {})]


@pytest.fixture
def in_colab(tmp_path, run):
    startup = tmp_path / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("colab_kernel.py"), startup)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{COLAB / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(COLAB / "wheels"),
    }

    def execute(notebook, **more):
        nbformat.write(notebook, path := tmp_path / "notebook.ipynb")
        jupyter = [COLAB / "bin/jupyter", "execute", "--inplace", path]
        run(*jupyter, cwd=tmp_path, env=environment | more)
        return nbformat.read(path, 4)

    return execute


def test_quick_a_string_that_has_markup_would_show_as_text(in_colab):
    source = "class Table(str):\n    _repr_html_ = str.__str__\nTable('<table>')"
    done = in_colab(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]))
    assert shown_as_text(done) == ["'<table>'"]


@pytest.mark.parametrize("path", [case(path) for path in NOTEBOOKS + MASTERS])
def test_a_notebook_runs_alone_and_shows_everything(path, in_colab, git_url, tmp_path, run):
    pip = [COLAB / "bin/python", "-m", "pip"]
    run(*pip, "uninstall", "--yes", "fairbook")
    notebook, dialog = nbformat.read(path, 4), {}
    set_up = next(cell for cell in notebook.cells if cell.cell_type == "code")
    set_up.source = address.SET_UP.format(source=git_url)
    if path in MASTERS:  # with no address, the reader supplies the wheel
        set_up.source = address.set_up_cell("")
        dialog["CHOSEN_IN_DIALOG"] = str(build_wheel(tmp_path / "downloads"))
    done = in_colab(notebook, **dialog)
    assert shown_as_text(done) == []
    pages = [o.get("data", {}).get("text/html") for c in done.cells for o in c.get("outputs", [])]
    assert any(pages) or path.parent == ROOT / "book/course"

    def names(text):
        return {line.lower().replace("_", "-").partition("+")[0] for line in text.splitlines()}

    pinned = names(Path(__file__).with_name("colab.txt").read_text(encoding="utf-8"))
    assert {line for line in pinned if "==" in line} <= names(run(*pip, "freeze", "--all"))
