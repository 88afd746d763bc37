"""Small panels side by side: pictures, and confusion matrices."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import imread

from osascreen.evaluation.confusion import Confusion
from osascreen.reports.plots.canvas import INK, ImageFormat, canvas, export, plain

_SHADES = LinearSegmentedColormap.from_list("shares", ["#f4f6f8", "#8fbbd6"])


def pictures_plot(jpegs: Mapping[str, bytes], image_format: ImageFormat = "svg") -> bytes:
    """Square pictures in a row, each under its label."""
    with canvas(5.4, 3.0) as figure:
        figure.subplots_adjust(left=0.02, right=0.98, bottom=0.02, top=0.9, wspace=0.05)
        for axes, jpeg in zip(_panels(figure, list(jpegs)), jpegs.values(), strict=True):
            axes.imshow(imread(io.BytesIO(jpeg), "jpeg"), "gray", vmin=0, vmax=255)
            axes.set_axis_off()
        return export(figure, image_format)


def confusions_plot(matrices: Mapping[str, Confusion], image_format: ImageFormat = "svg") -> bytes:
    """Counts, shaded by their share of the true class."""
    height = 2.0 * ((len(matrices) + 1) // 2)
    with canvas(5.4, height) as figure:
        margins = {"bottom": 0.35 / height, "top": 1 - 0.35 / height}
        figure.subplots_adjust(left=0.15, right=0.98, wspace=0.45, hspace=0.55, **margins)
        for axes, c in zip(_panels(figure, list(matrices)), matrices.values(), strict=True):
            counts = np.array(
                [[c.true_negatives, c.false_positives], [c.false_negatives, c.true_positives]]
            )
            shares = counts / counts.sum(1, keepdims=True).clip(min=1)
            axes.imshow(shares, _SHADES, vmin=0, vmax=1, aspect="auto")
            for (row, column), count in np.ndenumerate(counts):
                axes.text(column, row, f"{count:,}", ha="center", va="center", size=13)
            axes.set_yticks([0, 1], ["Non-cases", "Cases"], color=INK)
            axes.set_xticks([0, 1], ["Negative", "Positive"], color=INK)
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        return export(figure, image_format)


def _panels(figure: Figure, labels: list[str]) -> list[Axes]:
    """Titled axes, two to a row."""
    rows, columns = (len(labels) + 1) // 2, min(len(labels), 2)
    panels = [figure.add_subplot(rows, columns, at + 1) for at in range(len(labels))]
    for axes, label in zip(panels, labels, strict=True):
        axes.set_title(plain(label), size=9.5)
    return panels
