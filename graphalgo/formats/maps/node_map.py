"""Nodes with their places on a plane."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.atomic import replacing
from graphalgo.formats.extras import extra
from graphalgo.formats.maps.colouring import Colouring

_ENDINGS = (".png", ".html")


@dataclass(frozen=True, eq=False, repr=False)
class NodeMap:
    """What `Database.plot` gives. `points` has an x and a y for each of `ids`. A notebook shows it as a picture."""

    property: str
    ids: list[str]
    points: NDArray[np.float32]
    colouring: Colouring
    notices: list[str]
    _check_destination: Callable[[str], None]

    def __repr__(self) -> str:
        return f"<NodeMap: {self.title()}>"

    def title(self) -> str:
        return f"{quoted(self.property)} of {counted(len(self.ids), 'node')}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .png picture, or an .html page that needs no other file and no network."""
        check_ending(path)
        self._check_destination(os.fspath(path))
        content = self.to_png() if Path(path).suffix.lower() == ".png" else self.to_html().encode()
        with replacing(Path(path)) as file:
            file.write(content)

    def to_png(self) -> bytes:
        """It needs matplotlib."""
        extra("matplotlib", "a PNG")
        from graphalgo.formats.maps.picture import picture

        return picture(self.title(), self.points, self.colouring)

    def to_html(self) -> str:
        from graphalgo.formats.maps.page import page

        return page(self.title(), self.ids, self.points, self.colouring)

    def _repr_png_(self) -> bytes | None:
        return self.to_png() if find_spec("matplotlib") else None


def check_ending(path: str | os.PathLike[str]) -> None:
    """Fail now if no map can be written under this name."""
    ending = Path(path).suffix.lower()
    if ending not in _ENDINGS:
        raise DataError(f"a map's name must end in {' or '.join(_ENDINGS)}, and {quoted(os.fspath(path))} does not")
    if ending == ".png":
        extra("matplotlib", "a PNG")
