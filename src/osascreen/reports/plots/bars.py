"""Horizontal bars, stacked or side by side, each with its value."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from osascreen.evaluation.formats import number, percent
from osascreen.reports.plots.canvas import (
    ACCENT,
    INK,
    MUTED,
    ImageFormat,
    add_axes,
    canvas,
    export,
    plain,
)

Scale = Literal["count", "mean", "share", "change"]
"""A share runs from 0 to 1, and a change is a difference of two shares."""

_COLOURS = {ACCENT: "white", "#e9c46a": INK, "#c3ccd4": INK}
"""Each fill, with the colour of text on it. They differ in lightness as well as hue."""
_LEAST_LABELLED = 0.07
"""The share of the axis that a stacked bar needs to hold its value."""


def bars_plot(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    axis: str,
    scale: Scale,
    stacked: bool,
    image_format: ImageFormat = "svg",
) -> bytes:
    """Up to three series, each with a value for every label."""
    names, values = list(map(plain, labels)), np.array(list(series.values()), dtype=float)
    stacked, has_key = stacked and len(series) > 1, len(series) > 1
    lanes = 1 if stacked else len(series)
    reach = float((values.sum(axis=0) if stacked else np.abs(values)).max())
    reach = 1 if scale == "share" else max(reach, 0.05 if scale == "change" else 1)
    left = 0.2 + 0.07 * max(map(len, names))
    with canvas(max(5.4, left + 3.6), 0.9 + len(names) * (0.14 + 0.14 * lanes)) as figure:
        axes = add_axes(figure, left=left, right=0.25, top=0.35 if has_key else 0.12)
        for lane, (label, colour) in enumerate(zip(series, _COLOURS, strict=False)):
            places = np.arange(len(names)) + (
                0 if stacked else (lane - (lanes - 1) / 2) * 0.75 / lanes
            )
            starts = values[:lane].sum(axis=0) if stacked else 0
            bars = axes.barh(places, values[lane], 0.75 / lanes, starts, color=colour, label=label)
            texts = [
                "" if stacked and value < _LEAST_LABELLED * reach else _written(value, scale)
                for value in values[lane]
            ]
            if stacked:
                axes.bar_label(bars, texts, label_type="center", color=_COLOURS[colour], size=8)
            else:
                axes.bar_label(bars, texts, padding=3, size=8)
        room = reach * (1 if stacked else 1.25 if scale == "change" else 1.13)
        axes.set_xlim(-room if scale == "change" else 0, room)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(range(len(names)), names, color=INK)
        axes.tick_params(axis="y", length=0)
        axes.axvline(0, color=MUTED, lw=0.8)
        is_whole = scale in ("count", "mean")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=is_whole, steps=[1, 2, 5, 10]))
        if not is_whole:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlabel(axis)
        if has_key:
            figure.legend(loc="upper right", ncols=len(series))
        return export(figure, image_format)


def _written(value: float, scale: Scale) -> str:
    if scale in ("share", "change"):
        return percent(value, 0 if scale == "share" else 1)
    return number(value, 0 if scale == "count" else 1)
