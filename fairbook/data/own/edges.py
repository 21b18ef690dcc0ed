"""The edge list, or the nearest neighbours where there is none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import kneighbors_graph

from fairbook.checks import require_range
from fairbook.data.own.nodes import PLAIN_NUMBER, canonical
from fairbook.data.own.sheets import TOP, Rows, Sheet, fold

MAX_NEIGHBOUR_NODES = 50_000  # an exact search grows with the square of the nodes
END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"), ("u", "v"), ("node1", "node2"))


class NodeIndex(dict[str, int]):
    """A node's row, or -1. An id matches as written, or else if only one id is spelt like it."""

    def __init__(self, ids: Sequence[str]) -> None:
        super().__init__(zip(ids, range(len(ids))))
        self.ids, self.loosely = ids, dict[str, int]()

    def __missing__(self, text: str) -> int:
        if not self.loosely:
            keys = [canonical(name) for name in self.ids]
            counts = Counter(keys)
            self.loosely = {key: row if counts[key] == 1 else -1 for row, key in enumerate(keys)}
        self[text] = self.loosely.get(canonical(text), -1)
        return self[text]

    def fit(self, rows: Rows) -> int:
        """How many of the rows name two nodes, if most do."""
        count = sum(sum(self[cell] >= 0 for cell in cells) >= 2 for _, cells in rows)
        return count if count >= (len(rows) - 5) / 2 else 0


def _ends(sheet: Sheet, header: list[str], given: Sequence[str] | None) -> list[int]:
    """The positions of the two columns."""
    names = [fold(name) for name in header]
    for pair in [given] if given else END_NAMES:
        if all(fold(name) in names for name in pair):
            return [names.index(fold(name)) for name in pair]
    others = [i for i, name in enumerate(names) if name not in ("", "weight", "unnamed: 0")]
    if given or len(others) != 2:
        raise sheet.error(
            f"it is not clear which two of the columns {', '.join(map(repr, header))} hold the "
            "ends of an edge. Name them with --edge-columns A,B."
        )
    return others


def _header_position(rows: Rows, index: NodeIndex, has_header: bool | None) -> tuple[int, bool]:
    """The first row that is no title, and whether it is a header."""
    for position, (_, cells) in enumerate(rows[:TOP]):
        named = [cell for cell in cells if cell]
        if index[cells[0]] < 0 and (len(named) < 2 or cells[0].startswith(("#", "%"))):
            continue
        is_edge = any(index[cell] >= 0 or PLAIN_NUMBER.fullmatch(fold(cell)) for cell in named[:2])
        if has_header is not None or is_edge:
            return position, bool(has_header)
        following = rows[position + 1 : position + 2]
        if not following or _names_two_ends(cells):
            return position, True
        # A title's words are cells too, but it has more of them than the edges have.
        if index.fit(following) and len(named) <= len(following[0][1]):
            return position, True
    return 0, False


def _names_two_ends(cells: list[str]) -> bool:
    return any(set(pair) <= set(map(fold, cells)) for pair in END_NAMES)


def read_edges(
    sheet: Sheet, index: NodeIndex, columns: Sequence[str] | None, has_header: bool | None
) -> np.ndarray:
    """[2, rows of the file], as rows of the node table."""
    if columns is not None and len(columns) != 2:
        raise ValueError(f"--edge-columns needs two names, not {len(columns)}.")
    named = [
        position
        for position, (_, cells) in enumerate(sheet.rows[:TOP])
        if (set(map(fold, columns)) <= set(map(fold, cells)) if columns else _names_two_ends(cells))
    ]
    position, has_header = (
        (named[0], True)
        if named and has_header is not False
        else _header_position(sheet.rows, index, has_header or (True if columns else has_header))
    )
    first, body = sheet.rows[position][1], sheet.rows[position + has_header :]
    if not body:
        raise sheet.error("there are no edges below the header.")
    if has_header:
        ends = _ends(sheet, first, columns)
        names = [first[end] for end in ends]
        sheet.notes.append(f"edges run between the columns {names[0]!r} and {names[1]!r}")
    else:
        ends, names = [0, 1], ["1", "2"]
    if sum(map(bool, first)) > 2:
        sheet.notes.append("the edge list's other columns, such as weights, are ignored")
    edges = np.empty((2, len(body)), dtype=np.int64)
    for side, (end, name) in enumerate(zip(ends, names)):
        texts = [cells[end] if end < len(cells) else "" for _, cells in body]
        edges[side] = [index[text] for text in texts]
        if edges[side].min() < 0:
            row = edges[side].argmin()
            problem = f"no node has the id {texts[row]!r}." if texts[row] else "an end is missing."
            hint = "If the ids were taken from the wrong column, set --id or --edge-columns."
            raise sheet.error(f"{problem} {hint}", body[row][0], name)
    return edges


def nearest_neighbours(x: np.ndarray, neighbours: int) -> np.ndarray:
    require_range("neighbours", neighbours, 1, 1000)
    return np.stack(kneighbors_graph(x, min(neighbours, len(x) - 1)).nonzero())
