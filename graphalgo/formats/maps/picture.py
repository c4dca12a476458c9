"""A map as a PNG."""

import io
import warnings
from contextlib import suppress

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from graphalgo.errors import excerpt
from graphalgo.formats.maps.colouring import Colouring

_INCHES, _DOTS_PER_INCH, _LONGEST_NAME = (10, 8), 150, 32
_LITERAL_TEXT = {"text.parse_math": False, "text.usetex": False}


def picture(title: str, points: NDArray[np.float32], colouring: Colouring) -> bytes:
    text = "".join([title, colouring.title, *(group.name for group in colouring.groups)])
    with rc_context({**_LITERAL_TEXT, "font.family": _families(text)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        figure = Figure(_INCHES, _DOTS_PER_INCH, layout="constrained")
        axes = figure.subplots()
        axes.set(title=title, aspect="equal", adjustable="datalim")
        axes.set_axis_off()
        axes.margins(0.03)
        order = colouring.drawing_order()
        colours = to_rgba_array([group.colour for group in colouring.groups], alpha=0.85)[colouring.group_of[order]]
        area = np.clip(1000 / np.sqrt(len(points)) - 2, 0.5, 80)
        axes.scatter(*points[order].T, s=area, c=colours, linewidths=0)
        if colouring.title:
            figure.legend(
                [Line2D([], [], color=group.colour, marker="o", linestyle="") for group in colouring.groups],
                [f"{_short(group.name)} ({group.size:,})" for group in colouring.groups],
                title=_short(excerpt(colouring.title)),
                loc="outside right center",
                frameon=False,
            )
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=_DOTS_PER_INCH)
    return content.getvalue()


def _families(text: str) -> list[str]:
    """The usual font, then installed ones that have the characters which it lacks, such as Chinese ones."""
    usual = FontProperties()
    families, lacking = list(usual.get_family()), _lacking(findfont(usual), set(text))
    for font in sorted(fontManager.ttflist, key=lambda font: (font.name, font.fname)):
        if lacking and not font.name.startswith("Last Resort"):  # that one has a box for every character
            with suppress(OSError, RuntimeError):  # removed since matplotlib listed it
                if (left := _lacking(font.fname, lacking)) != lacking:
                    families, lacking = [*families, font.name], left
    return families


def _lacking(font_file: str, characters: set[str]) -> set[str]:
    font = get_font(font_file)
    return {character for character in characters if not font.get_char_index(ord(character))}


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
