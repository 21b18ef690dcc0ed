"""Files and frames as rows of text, each with the number that an editor shows for it."""

import codecs
import csv
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from fairbook.checks import require_module

MAX_BYTES = 250 * 10**6  # of a file, or of an Excel file once unpacked
TOP = 50  # the rows in which a header is looked for
DELIMITERS = (",", ";", "\t", "|", " ")
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
Rows = list[tuple[int, list[str]]]


@dataclass
class Sheet:
    """Rows that are not blank, with their cells stripped."""

    name: str
    rows: Rows
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)

    def error(self, problem: str, row: int | None = None, column: str | None = None) -> ValueError:
        place = self.name + (f", row {row}" if row is not None else "")
        return ValueError(place + (f", column {column!r}" if column else "") + f": {problem}")


def fold(text: str) -> str:
    """What is left of a name without its letter case and stray spaces."""
    return " ".join(text.split()).casefold()


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    """Rows are numbered as `iloc` numbers them."""
    body = _numbered(frame.itertuples(index=False, name=None), start=0)
    return Sheet(name, [(-1, [as_text(column) for column in frame.columns]), *body])


def read_sheet(
    path: str | Path,
    fit: Callable[[Rows], int],
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    sheet_option: str = "--sheet",
) -> Sheet:
    """Read CSV, TSV or Excel. `fit` scores the first rows under each delimiter or on each sheet."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such file.")
    _require_small(path, path.stat().st_size)
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        found = _read_workbook(path, content, fit, sheet, sheet_option)
    else:
        found = _read_text(path, content, fit, delimiter, encoding)
    if not found.rows:
        raise found.error("the file is empty.")
    return found


def _require_small(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Build a PyG Data object instead, and pass it to fairbook.train."
        )


def _numbered(rows: Iterable[Iterable[Any]], start: int) -> Rows:
    texts = ([as_text(cell) for cell in row] for row in rows)
    return [(number, cells) for number, cells in enumerate(texts, start) if any(cells)]


def _read_workbook(
    path: Path, content: bytes, fit: Callable[[Rows], int], sheet: str | None, option: str
) -> Sheet:
    modern = content.startswith(b"PK")
    require_module("openpyxl" if modern else "xlrd", f"Reading {path}")
    try:
        size = sum(p.file_size for p in zipfile.ZipFile(path).infolist()) if modern else 0
        frames = {}
        if size <= MAX_BYTES:
            frames = pd.read_excel(path, None, header=None, dtype=object, keep_default_na=False)
    except Exception as error:  # each of the libraries behind pandas has errors of its own
        raise ValueError(f"{path}: not a readable Excel workbook ({error}).") from error
    _require_small(path, size)
    sheets = {
        name: _numbered(frame.itertuples(index=False, name=None), start=1)
        for name, frame in frames.items()
        if sheet is None or fold(name) == fold(sheet)
    }
    if not sheets:
        raise ValueError(f"{path} has no sheet {sheet!r}. It has: {', '.join(frames)}.")
    fitting = [name for name, rows in sheets.items() if fit(rows[:TOP])]
    if len(fitting) > 1:
        raise ValueError(f"{path}: the sheets {', '.join(fitting)} all fit. Choose with {option}.")
    name = fitting[0] if fitting else max(sheets, key=lambda name: len(sheets[name]))
    return Sheet(f"{path}, sheet {name!r}" if len(frames) > 1 else str(path), sheets[name])


def _decode(path: Path, content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    marked = [name for mark, name in BYTE_ORDER_MARKS.items() if content.startswith(mark)]
    head = content[:200]
    if not marked and head.count(0) > len(head) // 3:  # UTF-16 without its mark
        marked = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    for name in [encoding] if encoding else marked[:1] or ["utf-8", "cp1252"]:
        try:
            text = content.decode(name).lstrip("\ufeff").rstrip("\x1a")
        except LookupError as error:
            raise ValueError(f"Unknown encoding {name!r}. Try utf-8 or cp1252.") from error
        except UnicodeError:
            continue
        if "\0" not in text:
            guess = f"{path} is not UTF-8, and was read as Windows-1252 (--encoding changes that)."
            return text, [guess] if name == "cp1252" and not encoding else []
    raise ValueError(f"{path}: this is not text in a known encoding. Name one with --encoding.")


def _parse(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    # Without this, `"a" ,b` would be an error, and with no strictness an open quote eats the file.
    closing = re.compile(f'" +(?=[{re.escape(delimiter)}]|$)')
    tidy = (line.strip() if delimiter == " " else closing.sub('"', line) for line in lines)
    reader, number = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, row {number}: a quotation mark is out of place.") from error


def _read_text(
    path: Path,
    content: bytes,
    fit: Callable[[Rows], int],
    delimiter: str | None,
    encoding: str | None,
) -> Sheet:
    text, notes = _decode(path, content, encoding)
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's own first line
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = {"tab": "\t", r"\t": "\t", "space": " "}.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"--delimiter must be one character, tab or space, not {delimiter!r}.")

    def score(mark: str) -> tuple[int, bool, int]:
        top: Rows = []
        with suppress(ValueError):  # judge by what came before; the full reading reports the fault
            top.extend(itertools.islice(_parse(path, text[: 10**6], mark), TOP))
        # Where two fit, a comma may be a decimal mark, and a space part of a name.
        return fit(top), mark not in ", " and bool(fit(top)), sum(len(r) > 1 for _, r in top)

    delimiter = delimiter or max(DELIMITERS, key=score)
    return Sheet(str(path), list(_parse(path, text, delimiter)), delimiter, notes)
