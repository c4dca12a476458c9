"""A map as one HTML file. Users' text enters it only as JSON, and the script shows that only as text."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import numpy as np
import orjson
from numpy.typing import NDArray

from graphalgo.errors import printable
from graphalgo.formats.maps.colouring import Colouring

_GRID = 2**17  # whole-number coordinates are short to write, and this many allow for zooming


def page(title: str, ids: Sequence[str], points: NDArray[np.float32], colouring: Colouring) -> str:
    order = colouring.drawing_order()
    centred = points[order] - (points.min(axis=0) + points.max(axis=0)) / 2
    x, y = np.rint(centred.T * (_GRID / max(float(np.abs(centred).max()), 1))).astype(np.int32, order="C")
    data = {
        "title": title,
        "colourTitle": printable(colouring.title),
        "groups": [group._asdict() for group in colouring.groups],
        "ids": [printable(ids[node]) for node in order.tolist()],
        "values": [colouring.texts[node] for node in order.tolist()] if colouring.texts else [],
        "group": colouring.group_of[order],
        "x": x,
        "y": y,
    }
    script = _resource("page.js")
    return Template(_resource("page.html")).substitute(
        # Only `<` can end a script element, or start a comment in one.
        data=orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", r"\u003c"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
