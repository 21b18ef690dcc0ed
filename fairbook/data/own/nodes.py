"""The node table: where its header is, and what its cells mean."""

import difflib
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from fairbook.data.own.sheets import TOP, Rows, Sheet, fold

MAX_NODES = 2_000_000
ID_NAMES = ("id", "node", "node_id", "nodeid", "node id", "user_id")
MISSING = ("na", "n/a", "#n/a", "nan", "null", "<na>", "?", "-", ".")
INFINITE = r"[+-]?(?:inf|infinity|∞)"


def _number_pattern(point: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:e[+-]?[0-9]{{1,4}})?%?"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
PLAIN_NUMBER = re.compile(r"[+-]?[0-9]{1,40}(?:[.,][0-9]*)?(?:e[+-]?[0-9]{1,2})?")


def canonical(text: str) -> str:
    """One spelling for 7, 7.0 and 7e0, and for Ann and ANN. Long numbers keep every digit."""
    text = fold(text)
    if not PLAIN_NUMBER.fullmatch(text):
        return text
    number = Decimal(text.replace(",", "."))
    return str(int(number)) if number == int(number) else format(number, "f").rstrip("0")


def header_position(rows: Rows, wanted: Sequence[str]) -> int | None:
    """The first row that names all wanted columns. A title that repeats a name fills one cell."""
    names = {fold(name) for name in wanted}
    fitting = [i for i, (_, cells) in enumerate(rows[:TOP]) if names <= set(map(fold, cells))]
    wide = [i for i in fitting if sum(map(bool, rows[i][1])) > 1]
    return next(iter(wide or fitting), None)


class NodeTable:
    """Columns of text under their names, indexed by their rows' numbers in the file."""

    def __init__(self, sheet: Sheet, wanted: Sequence[str], missing: Sequence[str] | None) -> None:
        self.sheet, self.error = sheet, sheet.error
        self.missing_was_given = missing is not None
        self.missing = {"", *map(fold, MISSING if missing is None else missing)}
        position = header_position(sheet.rows, wanted)
        if position is None:
            raise self._no_header(wanted)
        (at, header), body = sheet.rows[position], sheet.rows[position + 1 :]
        if not body:
            raise self.error("there are no rows below the header.", at if at > 0 else None)
        if len(body) > MAX_NODES:
            raise self.error(f"there are {len(body):,} nodes, and the limit is {MAX_NODES:,}.")
        named = max(i for i, name in enumerate(header) if name) + 1
        for number, cells in body:
            if len(cells) < named or any(cells[named:]):
                raise self.error(
                    f"there are {len(cells)} cells, and {named} names in the header. Quote cells "
                    "that hold the delimiter, or name the right one with --delimiter.",
                    number,
                )
        names = [name or f"Unnamed: {index}" for index, name in enumerate(header[:named])]
        if (repeated := pd.Index(map(fold, names)).duplicated()).any():
            raise self.error("two columns have this name.", at, names[repeated.argmax()])
        numbers = [number for number, _ in body]
        self.cells = pd.DataFrame(
            [cells[:named] for _, cells in body], numbers, names, dtype=object
        )

    def _no_header(self, wanted: Sequence[str]) -> ValueError:
        top = [cells for _, cells in self.sheet.rows[:TOP]]
        names = {fold(name) for name in wanted}
        best = max(top, key=lambda row: (len(names & set(map(fold, row))), sum(map(bool, row))))
        return self._unknown(next(n for n in wanted if fold(n) not in map(fold, best)), best)

    def _unknown(self, name: str, header: Sequence[str]) -> ValueError:
        close = difflib.get_close_matches(name, header, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        listed = ", ".join(repr(cell[:40]) for cell in header[:30])
        return self.error(
            f"there is no column {name!r}.{hint} The header seems to be: {listed}. "
            "If it was split wrongly, set --delimiter."
        )

    def name_of(self, column: str) -> str:
        """The header's own spelling."""
        for name in self.cells:
            if fold(name) == fold(column):
                return name
        raise self._unknown(column, list(self.cells))

    @staticmethod
    def names_an_id(columns: Sequence) -> bool:
        return any(fold(str(name)) in ID_NAMES for name in columns)

    def find_id(self, taken: Sequence[str]) -> str | None:
        names = {fold(name): name for name in self.cells if name not in taken}
        return next((names[key] for key in (*ID_NAMES, "unnamed: 0") if key in names), None)

    def ids(self, column: str | None) -> list[str]:
        if column is None:
            return [str(row) for row in range(len(self.cells))]
        ids = self.cells[column]
        if (blank := ids == "").any():
            raise self.error("the id is missing.", blank.idxmax(), column)
        if (repeated := ids.duplicated()).any():
            row = repeated.idxmax()
            first = (ids == ids[row]).idxmax()
            raise self.error(f"the id {ids[row]!r} is already in row {first}.", row, column)
        return ids.tolist()

    def categories(self, column: str) -> tuple[np.ndarray, list[str]]:
        """A code per node, -1 where it is missing, and the name of each code, in sorted order."""
        cells = self.cells[column]
        keys = cells.map({text: canonical(text) for text in cells.unique()})
        texts = cells.value_counts().index.to_series()  # the commonest spelling names a code
        spelling = texts.groupby(texts.map(canonical)).first()
        known = [key for key in spelling.index if key not in self.missing]
        if all(PLAIN_NUMBER.fullmatch(key) for key in known):
            known = names = sorted(known, key=Decimal)
        else:
            names = [" ".join(spelling[key].split()) for key in known]
        return pd.Index(known, dtype=object).get_indexer(keys), names

    def require_plain_meaning(self, column: str, names: Sequence[str]) -> None:
        """Among words, NA may be a word too: North America, say."""
        if self.missing_was_given or all(PLAIN_NUMBER.fullmatch(name) for name in names):
            return
        if (found := self.cells[column].map(fold) == "na").any():
            raise self.error(
                "NA may be a name, or may mean missing. Pass --missing NA if it is missing, "
                "and --missing '' if it is a name.",
                found.idxmax(),
                column,
            )
