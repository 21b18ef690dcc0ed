"""Tables for a page that may be as narrow as a phone. All text is escaped."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from fairbook.experiments.verdicts import margin
from fairbook.plots import Html
from fairbook.text import plus_minus

HEADINGS = {"acc": "Accuracy", "accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy"}
HEADINGS |= {"constant_accuracy": "Constant answer", "eo_noise": "EO of noise"}
HEADINGS |= {name: name.upper() for name in ("sp", "eo", "dsp", "deo", "auc")}
CELL = "padding:.25em .45em;vertical-align:top;border-bottom:1px solid #8884;text-align:"


def _markup(cells: pd.DataFrame, caption: str) -> Html:
    """`cells` hold markup. Their index and columns hold text."""

    def row(text: object, marked: Sequence[str], tag: str) -> str:
        wrap = "nowrap" if tag == "td" else "normal"
        right = (f'<{tag} style="{CELL}right;white-space:{wrap}">{c}</{tag}>' for c in marked)
        return f'<tr><th style="{CELL}left">{escape(str(text))}</th>{"".join(right)}</tr>'

    names = [escape(HEADINGS.get(name, str(name))) for name in cells.columns]
    head, body = row(cells.index.names[-1] or "", names, "th"), ""
    # The outer levels of an index head a section each, since more columns would not fit a phone.
    sections: dict[str, str] = {}
    for key, values in zip(cells.index, cells.to_numpy()):
        *outer, last = key if cells.index.nlevels > 1 else [key]
        title = ", ".join(filter(None, map(str, outer)))
        sections[title] = sections.get(title, "") + row(last, values, "td")
    for title, rows in sections.items():
        style = f'colspan="{len(names) + 1}" style="{CELL}left;background:#8882"'
        body += f"<tr><th {style}>{escape(title)}</th></tr>{rows}" if title else rows
    return Html(
        '<div style="overflow-x:auto;max-width:100%">'
        '<table style="border-collapse:collapse;font-size:.82em;table-layout:auto;margin:0">'
        f"<thead>{head}</thead><tbody>{body}</tbody></table></div>"
        + (f'<p style="font-size:.9em;margin:.4em 0 1em">{escape(caption)}</p>' if caption else "")
    )


def table(frame: pd.DataFrame, caption: str = "", *, digits: int = 2, blank: str = "–") -> Html:
    """Any frame, with its index on the left."""

    def text(cell: object) -> str:
        if pd.isna(cell):
            return blank
        if isinstance(cell, float):
            return f"{cell:.0e}" if 0 < abs(cell) < 1e-6 else f"{cell:,.{digits}f}"
        return f"{cell:,}" if type(cell) is int else escape(str(cell))

    return _markup(frame.astype(object).map(text), caption)


def means(
    runs: pd.DataFrame, by: str | list[str], metrics: Sequence[str], caption: str = ""
) -> Html:
    """The mean of each metric with its 95% interval. It says how many runs gave no figure."""

    def cell(values: pd.Series) -> str:
        known = values.dropna()
        if known.empty:
            return "undefined"
        note = f" ({len(known)} of {len(values)} runs)" if len(known) < len(values) else ""
        return plus_minus(known.mean(), margin(known), 1) + note

    return _markup(runs.groupby(by, sort=False)[list(metrics)].agg(cell), caption)


def beside_published(
    cells: pd.DataFrame, by: str | list[str] = "method", caption: str = ""
) -> Html:
    """Part of `fairbook.experiments.table`: ours, the published figure and the verdict."""

    def cell(row: pd.Series) -> str:
        lines = [plus_minus(row["ours_mean"], row["ours_spread"], 1)]
        if pd.notna(row.get("yours_mean")):
            lines.append(f"yours {plus_minus(row['yours_mean'], row['yours_spread'], 1)}")
        if pd.notna(row.get("mean")):
            lines.append(f"<i>{plus_minus(row['mean'], row['spread'], 1)}</i>")
        word = escape(row["verdict"].partition(":")[0].replace("reference", ""))
        word = f"<b>{word}</b>" if word.startswith(("better", "worse")) else word
        return "<br>".join(filter(None, [*lines, word and f"<small>{word}</small>"]))

    is_size = cells["method"].str.startswith("Group sizes") if "method" in cells else None
    if is_size is not None and is_size.any():
        low, high = cells[is_size]["ours_mean"].iloc[:2]
        caption += f" The low-degree group has {low:.0f} test nodes, and the high one {high:.0f}."
        cells = cells[~is_size]
    keys = [by] if isinstance(by, str) else by
    marked = cells.assign(text=cells.apply(cell, axis=1)).fillna(dict.fromkeys(keys, ""))
    wide = marked.set_index([*keys, "metric"])["text"].unstack(sort=False)
    order = marked.drop_duplicates(keys).set_index(keys).index
    return _markup(wide.reindex(index=order, columns=cells["metric"].unique()), caption)
