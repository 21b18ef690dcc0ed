"""`compare`: several methods over several splits, and one page that reports them."""

import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from torch_geometric.data import Data
from tqdm import tqdm

from fairbook import metrics, pages, plots
from fairbook.checks import require_range, require_writable
from fairbook.data import describe
from fairbook.data.structure import validate
from fairbook.methods import METHODS, method_name
from fairbook.run import Run
from fairbook.text import write_text_whole
from fairbook.training import pick_device, train
from fairbook.version import VERSION

GROUP_METHODS = ("nonorm", "mnorm", "fairnorm", "covariance", "gap-penalty")
DEGREE_METHODS = ("gcn", "degfair-gcn", "tail-gnn")
CONSTANT = "constant classifier"
STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:48em;margin:auto;padding:1em;color:#111;"
    "background:#fff}pre{white-space:pre-wrap;overflow-wrap:anywhere}"
)


@dataclass(frozen=True, repr=False)
class Comparison:
    """`runs` has a row per method and split, and `by_group` one per group too. Both in percent."""

    runs: pd.DataFrame
    by_group: pd.DataFrame
    settings: dict[str, dict[str, Any]]
    notes: list[str]
    summary: str

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.runs if name not in ("method", "split")]

    def __repr__(self) -> str:
        means = self.runs.groupby("method", sort=False)[self.metrics].mean().round(1)
        return "\n".join([means.to_string(na_rep="undefined"), *self.notes])

    def _repr_html_(self) -> str:
        caption = "Percent on the test nodes: the mean over splits, with its 95% t-interval."
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return pages.means(self.runs, "method", self.metrics, caption) + f"<ul>{notes}</ul>"

    def figure(self) -> plots.Html:
        with matplotlib.rc_context(plots.THEME):
            panels = [
                plots.trade_off(
                    plots.panel(f"{gap.upper()} (%)", "Accuracy (%)", height=3.3), self.runs, gap
                )
                for gap in self.metrics[1:]
            ]
            caption = "The trade-off, with 95% intervals. Up and to the left is better."
            return plots.figure(panels, caption=caption, alt="Each method's accuracy and gap.")

    def save(self, path: str | Path) -> None:
        """Write the report: one HTML file that needs no other, and no network."""
        rates = [name for name in self.by_group if name not in ("method", "split", "group")]
        settings = pd.DataFrame(self.settings, dtype=object).map(str, na_action="ignore")
        gaps = " and ".join(gap.upper() for gap in self.metrics[1:])
        sections = {
            "The data": f"<pre>{escape(self.summary)}</pre>",
            "Accuracy and gaps": f"<p>The gaps ({gaps}) compare groups: parity in how often a "
            "class is predicted, and opportunity in how often it is recognised. Sampling noise "
            "alone keeps a gap above zero. The splits share their nodes, so the intervals say "
            "how much the split matters, and not how another population would fare. The constant "
            f"classifier always answers the commonest training class.</p>{self._repr_html_()}",
            "The trade-off": self.figure(),
            "Each group": pages.means(
                self.by_group, ["method", "group"], rates, "Test nodes, and rates in percent."
            ),
            "Settings": pages.table(settings, f"fairbook {VERSION}. Split k has the seed k."),
        }
        body = "".join(f"<h2>{title}</h2>{content}" for title, content in sections.items())
        write_text_whole(
            Path(path),
            '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" '
            'content="width=device-width,initial-scale=1"><title>Fairness report</title>'
            f"<style>{STYLE}</style></head><body><h1>Fairness report</h1>{body}</body></html>\n",
        )


def compare(
    data: Data,
    methods: Sequence[str] | None = None,
    *,
    splits: int = 5,
    report: str | Path | None = None,
    device: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Train several methods on the same random splits, and perhaps write an HTML `report`.

    Args:
        data: From `fairbook.load` or `fairbook.read_graph`.
        methods: By default a few that suit the graph: for its groups, or else for its degrees.
        splits: How many 50/25/25 splits. A graph with masks of its own keeps those.
        report: Where to write the page.
        device: As for `train`.
        progress: Whether to show a progress bar.
        **settings: Each goes to those of the methods that have it.
    """
    validate(data)
    require_range("splits", splits, 1)
    pick_device(device)
    if report is not None:
        require_writable(report)
    methods = [methods] if isinstance(methods, str) else methods
    usual = GROUP_METHODS if "sens" in data else DEGREE_METHODS
    plans = _plans([method_name(name) for name in methods or usual], data, settings)
    rows, groups, notes = [], [], []
    jobs = [(method, seed) for seed in range(splits) for method in plans]
    for method, seed in tqdm(jobs, unit="run", disable=not progress, leave=False):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", metrics.UndefinedMetricWarning)
            try:
                run = train(data, method, seed=seed, device=device, progress=False, **plans[method])
            except (ArithmeticError, ValueError, MemoryError, ImportError) as error:
                rows.append({"method": method, "split": seed})
                notes.append(f"{method} failed on split {seed}: {error}")
                continue
            for name, one in ((method, run), (CONSTANT, _constant(run))):
                scores = {key: 100 * value for key, value in one.evaluate().items()}
                rows.append({"method": name, "split": seed, **scores})
            by_degree = "sens" not in data
            by_group = run.report(resamples=1, by_degree=by_degree).by_group.reset_index()
            by_group.iloc[:, 2:] *= 100
            groups.append(by_group.assign(method=method, split=seed))
        notes += [f"Split {seed}: {warning.message}" for warning in caught]
    if not groups:
        raise ValueError(f"No run succeeded. {notes[0]}")
    runs = pd.DataFrame(rows).drop_duplicates(["method", "split"])
    runs = runs.sort_values("method", key=lambda names: names == CONSTANT, kind="stable")
    gaps = ["sp", "eo"] if "sens" in data else ["dsp", "deo"]
    counts = "\n".join(f"{name}: {value}" for name, value in describe(data).items())
    comparison = Comparison(
        runs[["method", "split", "accuracy", *gaps]].reset_index(drop=True),
        pd.concat(groups, ignore_index=True),
        plans,
        list(dict.fromkeys(notes)),
        data.summary if "summary" in data else f"{getattr(data, 'name', 'graph')}\n{counts}",
    )
    if report is not None:
        comparison.save(report)
    return comparison


def _plans(methods: list[str], data: Data, given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each method's full settings, checked before any training."""
    shared = {"train_share": 0.5, "val_share": 0.25, "split_seed": None} | given
    known = {method: vars(METHODS[method].defaults) for method in methods}
    if unused := [name for name in given if not any(name in names for names in known.values())]:
        raise ValueError(f"None of {', '.join(methods)} has the setting {unused[0]!r}.")
    return {
        method: dataclasses.asdict(
            METHODS[method].configure(
                getattr(data, "name", None), **{k: v for k, v in shared.items() if k in names}
            )
        )
        for method, names in known.items()
    }


def _constant(run: Run) -> Run:
    logits = run.logits.new_zeros(run.logits.shape)
    logits[:, int(run.data.y.cpu()[run.split.train].mode().values)] = 1
    return dataclasses.replace(run, logits=logits)
