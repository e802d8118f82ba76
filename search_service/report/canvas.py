"""The look of a report's figures, and saving them."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure as Canvas

from rewardtune.search_service.report.words import spelled_out

# Okabe and Ito's, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#8C8C8C"
# In inches: a column of a two-column paper, and both.
COLUMN, PAGE = 3.3, 6.5
_LONGEST_LABEL = 28
_TYPEFACE = "STIXGeneral"  # It comes with matplotlib, and matches Times.
_STYLE = {
    "font.family": "serif",
    "font.serif": [_TYPEFACE, "Times New Roman", "Times"],
    "font.size": 9,
    "text.parse_math": False,  # A user's name may hold dollar signs.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.25,
    "savefig.dpi": 300,  # For clouds of points that are too large to stay vectors.
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "rewardtune",
}


@contextmanager
def paper_style() -> Iterator[None]:
    """Whatever the user's own matplotlibrc says."""
    with matplotlib.style.context(_STYLE, after_reset=True):
        yield


def new_canvas(height: float, width: float = COLUMN) -> Canvas:
    return Canvas((width, height), layout="constrained")


def images_of(canvas: Canvas, marks: Sequence[str]) -> dict[str, bytes]:
    """Without a date, so that a search gives the same files each time."""
    if marks:
        canvas.suptitle(
            " · ".join(marks), x=0.99, ha="right", size=7.5, style="italic", color="0.35"
        )
    images = {}
    for suffix, date in (("pdf", "CreationDate"), ("svg", "Date")):
        canvas.savefig(file := io.BytesIO(), format=suffix, metadata={date: None})
        images[suffix] = file.getvalue()
    return images


def label(text: str) -> str:
    """A user's name, in characters that can be drawn and at a length that leaves room to plot."""
    font = font_manager.get_font(font_manager.findfont(_TYPEFACE))
    drawn = "".join(
        each if each.isprintable() and font.get_char_index(ord(each)) else spelled_out(each)
        for each in text
    )
    half = _LONGEST_LABEL // 2
    return drawn if len(drawn) <= _LONGEST_LABEL else f"{drawn[:half]}…{drawn[1 - half :]}"
