"""Figures drawn without pyplot, so that a caller's own matplotlib state is left alone."""

import io
from contextlib import AbstractContextManager

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from cutline.interrupts import stop_if_asked

BLUE, ORANGE, GREEN, GREY, INK = "#1f6fb2", "#e0700f", "#2a8f5a", "#7a7f87", "#20242a"
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", STYLE])


def panels(count: int = 1) -> list[Axes]:
    """Side by side, with room for a title above and a legend below."""
    figure = Figure((6 * count, 4.6), dpi=100)
    FigureCanvasAgg(figure)
    return [figure.add_axes(((place + 0.13) / count, 0.23, 0.83 / count, 0.65)) for place in range(count)]


def legend(axes: Axes, columns: int = 3) -> None:
    axes.legend(loc="upper center", bbox_to_anchor=(0.47, -0.16), ncols=columns)


def canvas_of(axes: Axes) -> FigureCanvasAgg:
    assert isinstance(axes.figure.canvas, FigureCanvasAgg)
    return axes.figure.canvas


def png(axes: Axes, draw: bool = True) -> bytes:
    stop_if_asked()
    canvas = canvas_of(axes)
    if draw:
        canvas.draw()
    image, file = Image.fromarray(np.asarray(canvas.buffer_rgba())), io.BytesIO()
    image.convert("RGB").save(file, "png", compress_level=1)
    return file.getvalue()
