"""From columns of text to labels, groups and features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairbook.checks import require_memory
from fairbook.data.own.nodes import INFINITE, NUMBER, NodeTable, canonical
from fairbook.data.own.sheets import fold

MAX_CLASSES = MAX_GROUPS = 100
MAX_CATEGORIES = 50  # of a text feature; rarer ones share the all-zero code
Features = dict[str, pd.DataFrame]  # each column's features, NaN where its cell is missing


def read_labels(
    table: NodeTable, column: str, positive: str | None
) -> tuple[np.ndarray, list[str]]:
    """A class per node, or -1, and the classes' names. Of two, the second is the positive one."""
    y, names = table.categories(column)
    table.require_plain_meaning(column, names)
    if len(names) > 2 and [name for name in names if name.startswith("-")] == ["-1"]:
        unlabelled = names.index("-1")
        y = np.where(y == unlabelled, -1, y - (y > unlabelled))
        names = [name for name in names if name != "-1"]
    _refuse_infinite(table, column)
    if len(names) < 2:
        found = f"every label is {names[0]!r}" if names else "no node has a label"
        rows = table.cells.index
        problem = f"in rows {rows[0]} to {rows[-1]}, {found}. At least two classes are needed."
        raise table.error(problem, column=column)
    if len(names) > MAX_CLASSES:
        problem = f"there are {len(names):,} classes, and the limit is {MAX_CLASSES}. Bin them."
        raise table.error(problem, column=column)
    if positive is not None:
        keys = [canonical(name) for name in names]
        if len(names) != 2 or canonical(positive) not in keys:
            problem = f"--positive must name one of two classes. They are: {', '.join(names)}."
            raise table.error(problem, column=column)
        if keys[0] == canonical(positive):
            y, names = np.where(y < 0, y, 1 - y), names[::-1]
    return y, names


def read_groups(table: NodeTable, columns: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """A group per node. With several columns, each combination that occurs is a group."""
    codes, names = zip(*(table.categories(column) for column in columns))
    for column, code, words in zip(columns, codes, names):
        table.require_plain_meaning(column, words)
        _refuse_infinite(table, column)
        if (code < 0).any():
            problem = "the group is missing. Fill it in, or give it a name such as 'unknown'."
            raise table.error(problem, table.cells.index[code.argmin()], column)
    combinations, sens = np.unique(np.stack(codes, axis=1), axis=0, return_inverse=True)
    if not 2 <= len(combinations) <= MAX_GROUPS:
        problem = f"there must be 2 to {MAX_GROUPS} groups, and there are {len(combinations):,}."
        raise table.error(problem, column=" & ".join(columns))
    return sens.ravel(), [" & ".join(n[i] for n, i in zip(names, row)) for row in combinations]


def _refuse_infinite(table: NodeTable, column: str) -> None:
    cells = table.cells[column]
    distinct = pd.Series(cells.unique(), dtype=object)
    if len(found := distinct[distinct.str.fullmatch(INFINITE, case=False)]):
        raise table.error("the value is infinite.", cells.isin(found).idxmax(), column)


class _Column:
    """Each distinct cell is examined once."""

    def __init__(self, table: NodeTable, name: str) -> None:
        self.table, self.name = table, name
        self.codes, distinct = pd.factorize(table.cells[name])
        self.texts = pd.Series([fold(text).replace("−", "-") for text in distinct], dtype=object)
        self.known = ~self.texts.isin(table.missing)
        self.fits = {m: self.known & self.texts.str.fullmatch(NUMBER[m]) for m in NUMBER}
        numbers = self.fits["."] | self.fits[","] | self.texts.str.fullmatch(INFINITE)
        self.is_numeric = self.count(numbers) > self.count(self.known) / 2

    def count(self, which: pd.Series) -> int:
        return int(which.to_numpy(bool)[self.codes].sum())

    def error(self, which: pd.Series, problem: str) -> ValueError:
        cells = self.table.cells[self.name]
        row = cells.index[which.to_numpy(bool)[self.codes].argmax()]
        return self.table.error(f"{cells[row]!r} {problem}", row, self.name)

    def numbers(self, file_mark: str | None, forced: bool) -> np.ndarray:
        _refuse_infinite(self.table, self.name)
        own = [m for m in NUMBER if self.fits[m].equals(self.known)]
        mark = own[0] if len(own) == 1 and not forced else file_mark
        if mark is None and (doubtful := self.texts.str.contains(",") & self.fits[","]).any():
            raise self.error(doubtful, "may hold a decimal comma. Pass --decimal , or --decimal .")
        mark = mark or "."
        if (stray := self.known & ~self.fits[mark]).any():
            raise self.error(
                stray,
                f"is not a number with the decimal mark {mark!r}, as others here are. Correct it, "
                "or use --missing, --decimal, --categorical or --drop.",
            )
        digits = self.texts.where(self.known, "nan").str.replace(
            f"[^0-9nae+{mark}-]", "", regex=True
        )
        values = digits.str.replace(",", ".").astype(float)
        values = values.where(~self.texts.str.endswith("%"), values / 100)
        if (huge := values.abs() > 1e150).any():
            raise self.error(huge, "is too large to compute with.")
        return values.to_numpy()[self.codes]


def read_features(
    table: NodeTable, names: Sequence[str], categorical: Sequence[str], decimal: str | None
) -> tuple[Features, list[str]]:
    """Numbers as z-scores, and words as a column of 0 and 1 each. Also notes on what was done."""
    if decimal not in (None, *NUMBER):
        raise ValueError(f"--decimal must be '.' or ',', not {decimal!r}.")
    columns = [_Column(table, name) for name in names]
    numeric = {c.name: c for c in columns if c.is_numeric and c.name not in categorical}
    # A cell such as 0,5 can be read in one way only, and settles 1,234 in any column of the file.
    marks = {m for c in numeric.values() for m in NUMBER if (c.fits[m] & ~c.fits[_other(m)]).any()}
    file_mark = decimal or (marks.pop() if len(marks) == 1 else None)
    features: Features = {}
    notes: dict[str, list[str]] = {
        "encoded as 0/1": [],
        "filled from training nodes": [],
        "left out": [],
    }
    encoded, filled, left_out = notes.values()
    for name in names:
        if name in numeric:
            values = pd.DataFrame({name: numeric[name].numbers(file_mark, decimal is not None)})
            if values[name].nunique() < 2:
                left_out.append(f"{name} (constant)")
                continue
            features[name] = (values - values.mean()) / values.std(ddof=0)
        else:
            codes, words = table.categories(name)
            unique = len(words) > max((codes >= 0).sum() / 2, 10) and name not in categorical
            if len(words) < 2 or unique:
                left_out.append(f"{name} ({'text that seldom repeats' if unique else 'constant'})")
                continue
            kept = np.sort(
                np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_CATEGORIES]
            )
            width = len(kept) + sum(frame.shape[1] for frame in features.values())
            require_memory(24 * len(codes) * width, f"A table of {width:,} features")
            flags = np.where(codes[:, None] < 0, np.nan, codes[:, None] == kept)
            features[name] = pd.DataFrame(flags, columns=[f"{name}={words[k]}" for k in kept])
            some = f"the {len(kept)} commonest of " if len(kept) < len(words) else ""
            encoded.append(f"{name} ({some}{len(words)} values)")
        if gaps := int(features[name].iloc[:, 0].isna().sum()):
            filled.append(f"{name} ({gaps:,} missing)")
    return features, [f"{what}: {', '.join(which)}" for what, which in notes.items() if which]


def _other(mark: str) -> str:
    return "," if mark == "." else "."
