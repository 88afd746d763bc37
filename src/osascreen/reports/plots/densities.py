"""A score's spread in cases and in non-cases."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from osascreen.evaluation.densities import Density
from osascreen.reports.plots.canvas import CASE, NON_CASE, ImageFormat, add_axes, canvas, export

STEPS = (1, 2, 5, 10)


def density_plot(density: Density, label: str, image_format: ImageFormat = "svg") -> bytes:
    """Two smooth densities, or paired bars for a score in points."""
    x = np.array(density.x)
    classes = (
        ("Non-cases", density.non_cases, NON_CASE, -0.4),
        ("Cases", density.cases, CASE, 0.0),
    )
    with canvas(3.6, 2.5) as figure:
        axes = add_axes(figure, bottom=0.5 if label else 0.3, top=0.3)
        for name, values, colour, shift in classes:
            if density.discrete:
                # One outline for all of a class's bars is much quicker to draw than a patch each.
                edges = np.c_[x + shift, x + shift + 0.4].ravel()
                heights = np.c_[values, np.zeros(len(x))].ravel()[:-1]
                axes.stairs(heights, edges, fill=True, color=colour, lw=0, alpha=0.75, label=name)
            else:
                axes.fill_between(x, values, color=colour, alpha=0.3, lw=0, label=name)
                axes.plot(x, values, color=colour, lw=1.3)
        axes.set(xlabel=label, ylabel="Share of the class" if density.discrete else "Density")
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(
            MaxNLocator(9, integer=True) if density.discrete else MaxNLocator(6, steps=STEPS)
        )
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=STEPS))
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, borderaxespad=0)
        return export(figure, image_format)
