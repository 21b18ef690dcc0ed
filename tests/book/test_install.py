"""The package away from its checkout: from a wheel, from git, and as Colab would run it."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv

import address
import nbformat
import pytest
from address import ROOT
from book_extension import build_wheel

pytestmark = pytest.mark.slow

QUICK = ("04-m-norm", "assignment-1")
NOTEBOOKS = [path for path in address.notebooks() if path.is_relative_to(ROOT / "book")]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository with the package as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "fairbook", folder / "fairbook")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *words, cwd=folder)
    return f"git+file://localhost{folder.as_posix()}"  # older pips refuse a URL without a host


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_package_works_outside_the_checkout(source, tmp_path, request):
    package = build_wheel(tmp_path) if source == "wheel" else request.getfixturevalue("git_url")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", tmp_path / "site"]
    run(sys.executable, "-m", "pip", "install", *offline, package)
    script = (
        "import fairbook, fairbook.cli; print(fairbook.__file__);"
        "fairbook.cli.main('train synthetic --method fairnorm --epochs 2 --json'.split());"
        "fairbook.cli.main('table degfair-2 --csv'.split())"
    )
    alone = {"PYTHONPATH": str(tmp_path / "site"), "FAIRBOOK_DATA": str(tmp_path / "none")}
    printed = run(sys.executable, "-c", script, cwd=tmp_path, env=os.environ | alone)
    place, trained, table = printed.split("\n", 2)
    assert place.startswith(str(tmp_path)) and json.loads(trained)["accuracy"] > 0
    assert "agrees" in table and "not run" not in table


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """A new environment with the oldest libraries that we allow, and without fairbook."""
    folder = tmp_path_factory.mktemp("colab")
    venv.create(folder, with_pip=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    oldest = [bound.replace(">=", "==") + ".*" for bound in project["dependencies"]]
    run(
        folder / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-compile",
        "nbclient",
        "ipykernel",
        *oldest,
    )
    yield folder
    shutil.rmtree(folder)  # several gigabytes


@pytest.mark.colab
@pytest.mark.parametrize(
    "path", NOTEBOOKS, ids=lambda path: path.stem + ("-quick" if path.stem in QUICK else "")
)
def test_a_notebook_runs_alone_as_in_colab(path, colab, git_url, tmp_path):
    pip = [colab / "bin/python", "-m", "pip"]
    run(*pip, "uninstall", "--yes", "fairbook")
    before = set(run(*pip, "freeze").splitlines())
    assert {"numpy==2.0", "pandas==2.2"} <= {line.rpartition(".")[0] for line in before}
    notebook = nbformat.read(path, 4)
    set_up = next(cell for cell in notebook.cells if cell.cell_type == "code")
    if path.stem == QUICK[1]:  # with no address, the reader supplies the wheel
        set_up.source = address.set_up_cell("")
        build_wheel(tmp_path)
    else:
        set_up.source = address.SET_UP.format(source=git_url)
    nbformat.write(notebook, tmp_path / path.name)
    environment = os.environ | {"PATH": f"{colab / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)
    if "fairbook_data" in notebook.metadata and not os.path.isdir(os.environ["FAIRBOOK_DATA"]):
        del environment["FAIRBOOK_DATA"]  # download, as a reader would
    run(colab / "bin/jupyter", "execute", path.name, cwd=tmp_path, env=environment)
    after = set(run(*pip, "freeze").splitlines())
    assert any(line.startswith("fairbook") for line in after)
    assert {line for line in before if line.startswith(("torch=", "numpy=", "pandas="))} <= after
