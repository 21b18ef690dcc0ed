"""Put the repository's address into every set-up cell and badge: `make address`.

The one setting is `repository` under `[tool.fairbook]` in pyproject.toml. This file also holds the
one copy of the set-up cell.
"""

import re
import sys
import tomllib
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
BRANCH = "main"
BADGE = re.compile(r"\n\n\[!\[Open in Colab\].*")
SET_UP = """\
# Set-up. This installs fairbook only where it is missing, as in Colab.
import subprocess
import sys
from importlib import metadata
from pathlib import Path

SOURCE = "{source}"  # a git+https address; if empty, a wheel or source folder beside the notebook
installed = {{package.name: package.version for package in metadata.distributions()}}
if "fairbook" not in installed:
    folders = [path.parents[1] for path in Path().glob("*/fairbook/version.py")]
    supplied = [path.resolve().as_uri() for path in [*Path().glob("fairbook-*.whl"), *folders]]
    if not (SOURCE or supplied):
        raise RuntimeError(
            "Download the fairbook wheel from the book's first page, put it beside this notebook "
            "(in Colab, drag it into the Files pane), and run this cell again."
        )
    keep = [f"{{n}}=={{installed[n]}}" for n in ("torch", "numpy", "pandas") if n in installed]
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    done = subprocess.run(
        [*pip, f"fairbook[book] @ {{SOURCE or supplied[0]}}", *keep], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)

from fairbook.plots import use_theme

use_theme()"""


def repository(root: Path = ROOT) -> str:
    """The address without `.git`, or an empty text while there is none."""
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    address = settings["tool"]["fairbook"]["repository"].rstrip("/").removesuffix(".git")
    if address and not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", address):
        raise ValueError(f"repository must be https://github.com/OWNER/NAME, not {address!r}.")
    return address


def set_up_cell(address: str) -> str:
    return SET_UP.format(source=address and f"git+{address}")


def with_badge(markdown: str, address: str, notebook: str) -> str:
    """A badge goes below the title. Without an address there is none."""
    title, gap, rest = BADGE.sub("", markdown).partition("\n\n")
    if address:
        colab = "https://colab.research.google.com"
        link = f"{colab}/github/{address.split('github.com/')[1]}/blob/{BRANCH}/{notebook}"
        title += f"\n\n[![Open in Colab]({colab}/assets/colab-badge.svg)]({link})"
    return title + gap + rest


def notebooks(root: Path = ROOT) -> list[Path]:
    found = [*root.glob("book/**/*.ipynb"), *root.glob("course/**/*.ipynb")]
    return sorted(path for path in found if ".ipynb_checkpoints" not in path.parts)


def apply(root: Path = ROOT) -> None:
    address = repository(root)
    for path in notebooks(root):
        notebook = nbformat.read(path, as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "code" and cell.source.startswith("# Set-up."):
                cell.source = set_up_cell(address)
        if path.is_relative_to(root / "book"):
            first = next(cell for cell in notebook.cells if cell.cell_type == "markdown")
            first.source = with_badge(first.source, address, path.relative_to(root).as_posix())
        nbformat.write(notebook, path)
    readme, first_chapter = root / "README.md", "book/foundations/01-message-passing.ipynb"
    text = with_badge(readme.read_text(encoding="utf-8"), address, first_chapter)
    readme.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    try:
        apply()
    except ValueError as error:
        sys.exit(f"error: {error}")
