"""Where two decisions are right and wrong, patient by patient and as counts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from osascreen.arrays import Bools
from osascreen.evaluation import McNemar
from osascreen.evaluation.formats import number, p_value
from osascreen.reports.plots.canvas import (
    CASE,
    INK,
    ImageFormat,
    add_axes,
    canvas,
    export,
    plain,
)

# Much lighter than CASE, so that the two differ without their hues.
_CLEARED = "#b9dcd7"
_AGREE, _DISAGREE = "#f4f6f8", "#cfe2ee"


def decisions_plot(
    case: Bools, decisions: Mapping[str, Bools], image_format: ImageFormat = "svg"
) -> bytes:
    """A column for each patient: the outcome, and under it each decision. Nobody is named."""
    strips = np.array([case, *decisions.values()])
    strips = strips[:, np.lexsort(strips[::-1])]
    labels = ["Outcome", *map(plain, decisions)]
    others, cases = int((~case).sum()), int(case.sum())
    with canvas(5.4, 1.0 + 0.5 * len(labels)) as figure:
        axes = add_axes(figure, left=0.2 + 0.07 * max(map(len, labels)), bottom=0.35, top=0.4)
        colours = ListedColormap([_CLEARED, CASE])
        axes.imshow(strips, colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
        for row in range(1, len(labels)):
            axes.axhline(row - 0.5, color="white", lw=5)
        axes.axvline(others - 0.5, color=INK, lw=1)
        middles = [others / 2 - 0.5, others + cases / 2 - 0.5]
        axes.set_xticks(middles, [f"{others:,} non-cases", f"{cases:,} cases"], color=INK)
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        key = {"Non-case, or not referred": _CLEARED, "Case, or referred": CASE}
        figure.legend([Patch(color=c) for c in key.values()], [*key], loc="upper right", ncols=2)
        return export(figure, image_format)


def mcnemar_plot(
    test: McNemar, first: str, second: str, image_format: ImageFormat = "svg"
) -> bytes:
    """The 2×2 table of right and wrong. The test reads only the shaded counts."""
    counts = [[test.both_right, test.only_first_right], [test.only_second_right, test.both_wrong]]
    with canvas(5.4, 2.2) as figure:
        axes = add_axes(figure, left=1.7, bottom=0.5, right=0.3, top=0.35)
        axes.imshow(1 - np.eye(2), ListedColormap([_AGREE, _DISAGREE]), aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, f"{count:,}", ha="center", va="center", size=14)
        for set_ticks, label in ((axes.set_yticks, first), (axes.set_xticks, second)):
            set_ticks([0, 1], [f"{plain(label)} {said}" for said in ("right", "wrong")], color=INK)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.set_xlabel(f"McNemar's index {number(test.statistic, 1)}, exact p {p_value(test.p)}")
        return export(figure, image_format)
