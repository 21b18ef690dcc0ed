"""Copy one stored figure of chapter 14 to where the README and the first page show it."""

import base64
import re
from pathlib import Path

import nbformat
from address import ROOT

CHAPTER, CAPTION = ROOT / "book/beyond/14-benchmarks.ipynb", "Recidivism with and without"


def pictures() -> dict[Path, bytes]:
    outputs = (out for cell in nbformat.read(CHAPTER, 4).cells for out in cell.get("outputs", []))
    pages = (output.get("data", {}).get("text/html", "") for output in outputs)
    found = re.findall(r'base64,([^"]+)', next(page for page in pages if CAPTION in page))
    folder = ROOT / "book/_static"
    return {folder / f"cover-{n}.png": base64.b64decode(text) for n, text in enumerate(found, 1)}


if __name__ == "__main__":
    for path, picture in pictures().items():
        path.write_bytes(picture)
