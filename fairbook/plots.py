"""The book's one style of figure.

Each panel is a picture of its own, so panels stand side by side on a wide screen and stack on a
phone. Their white ground keeps them readable in dark mode.
"""

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from fairbook.experiments.verdicts import margin

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
BLUE, ORANGE, GREEN, PINK, YELLOW, SKY, BLACK, GREY = COLOURS
MARKERS = "os^DvPX*"
THEME: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "image.cmap": "cividis",
}
DPI, PIXELS_PER_INCH = 170, 100


class Html(str):
    """Markup that a notebook shows as such."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<figure or table>"


def use_theme() -> None:
    matplotlib.rcParams.update(THEME)


def panel(x: str = "", y: str = "", title: str = "", *, height: float = 2.7, **more: Any) -> Axes:
    """One picture with labelled axes. Without labels it has no axes, as for a drawing."""
    axes = Figure((3.5, height), layout="constrained").add_subplot(
        xlabel=x, ylabel=y, title=title, **more
    )
    if not (x or y):
        axes.set_axis_off()
    return axes


def _pictures(panels: Axes | Sequence[Axes], alt: str) -> str:
    tags = []
    for axes in [panels] if isinstance(panels, Axes) else panels:
        figure, raw, packed = axes.figure, io.BytesIO(), io.BytesIO()
        assert isinstance(figure, Figure)
        figure.savefig(raw, format="png", dpi=DPI, facecolor="white")
        picture = Image.open(raw).convert("RGB")
        picture.quantize(128, Image.Quantize.FASTOCTREE).save(packed, "png", optimize=True)
        text = f"{axes.get_title('left')}. {alt}" if axes.get_title("left") else alt
        tags.append(
            f'<img alt="{escape(text)}" width="{figure.get_figwidth() * PIXELS_PER_INCH:.0f}" '
            'style="max-width:100%;height:auto;margin:2px" class="dark-light" '
            f'src="data:image/png;base64,{base64.b64encode(packed.getvalue()).decode()}">'
        )
    return "".join(tags)


def _captioned(body: str, caption: str) -> Html:
    style = "font-size:.9em;text-align:left;margin:.4em 0"
    return Html(
        f'<figure class="fairbook" style="display:block;margin:.5em 0;text-align:center">{body}'
        f'<figcaption style="{style}">{escape(caption)}</figcaption></figure>'
    )


def figure(panels: Axes | Sequence[Axes], *, caption: str, alt: str) -> Html:
    """The panels with a caption, and a description for readers who cannot see them."""
    return _captioned(_pictures(panels, alt), caption)


def slider(
    draw: Callable[[Any], Axes | Sequence[Axes]],
    values: Sequence[float],
    *,
    label: str,
    caption: str,
    alt: str,
    start: int = 0,
) -> Html:
    """A figure per value, drawn in advance, so that the slider needs no server."""
    frames = "".join(
        f'<div data-value="{value:g}"{"" if index == start else " hidden"}>'
        f"{_pictures(draw(value), f'{alt} Here {label} is {value:g}.')}</div>"
        for index, value in enumerate(values)
    )
    script = (
        "this.closest('figure').querySelectorAll('[data-value]').forEach((frame, index) => {"
        "frame.hidden = index != this.value;"
        "if (!frame.hidden) this.nextElementSibling.textContent = frame.dataset.value})"
    )
    control = (
        f'<label>{escape(label)} <input type="range" min="0" max="{len(values) - 1}" '
        f'value="{start}" autocomplete="off" style="vertical-align:middle" oninput="{script}">'
        f'<output style="display:inline-block;width:3em">{values[start]:g}</output></label>'
    )
    return _captioned(frames + control, caption)


def intervals(
    axes: Axes, runs: pd.DataFrame, value: str, *, by: str = "method", hue: str | None = None
) -> Axes:
    """A row per `by`: the mean of `value` over the runs, with its 95% interval."""
    names = list(dict.fromkeys(runs[by]))
    series = list(runs.groupby(hue, sort=False)) if hue else [(None, runs)]
    for index, (label, part) in enumerate(series):
        summary = part.groupby(by, sort=False)[value].agg(["mean", margin])
        places = np.array([names.index(name) for name in summary.index], dtype=float)
        places += (index - (len(series) - 1) / 2) * 0.6 / len(series)
        axes.errorbar(
            summary["mean"], places, xerr=summary["margin"], fmt=MARKERS[index], label=label, lw=1
        )
    axes.set_yticks(range(len(names)), [str(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    if hue:
        legend_below(axes)
    return axes


def trade_off(axes: Axes, runs: pd.DataFrame, gap: str, *, along: str | None = None) -> Axes:
    """Accuracy against a gap, with intervals: a point per method, or a line `along` a setting."""
    for index, (name, part) in enumerate(runs.groupby("method", sort=False)):
        points = part.groupby(along or "method", sort=False)[[gap, "accuracy"]]
        means, margins = points.mean(), points.agg(margin)
        style = {"marker": MARKERS[index % 7], "color": COLOURS[index % 8], "label": name}
        bars = axes.errorbar(
            means[gap],
            means["accuracy"],
            margins["accuracy"],
            margins[gap],
            elinewidth=0.7,
            zorder=3 if len(means) == 1 else 2,  # a lone point must not hide under a line
            **style,
        )
        for lines in bars[2]:
            lines.set_alpha(0.45)
    legend_below(axes)
    return axes


def legend_below(axes: Axes, columns: int = 2) -> None:
    axes.figure.legends.clear()
    axes.figure.legend(loc="outside lower center", ncols=columns, columnspacing=1)
