"""Where `.write({file: ..., db: ...})` puts a result. Both targets are checked before the algorithm runs."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.context import Context
from graphalgo.engine.destination import check_destination
from graphalgo.errors import ParameterError, quoted
from graphalgo.formats.background import one_ahead
from graphalgo.formats.vectors import WRITERS, as_text, batches, format_for
from graphalgo.parameters import Checked, param
from graphalgo.store import arrays, columns, elements
from graphalgo.store.catalog import Catalog, Property, check_name
from graphalgo.store.types import TYPES, PropertyType, packed

_CACHE = 32 << 20  # bytes; each time that it is full of changed pages, SQLite waits for its journal to reach the disk
VECTOR_TYPES = ("string", "float[]")


@dataclass(frozen=True, kw_only=True)
class Targets(Checked):
    file: dict[str, object] | None = param(None, help="Write a file.")
    db: dict[str, object] | None = param(None, help="Write a node property.")


@dataclass(frozen=True, kw_only=True)
class FileTarget(Checked):
    filename: str = param(help="The path. If it ends in `.gz`, `.bz2` or `.xz`, the file is compressed.")
    format: str | None = param(
        None, choices=list(WRITERS), help="Left out: `csv`, unless the name ends in `.npz` or `.parquet`."
    )

    @property
    def path(self) -> Path:
        return Path(self.filename)

    @property
    def chosen_format(self) -> str:
        return self.format or format_for(self.path)

    def check(self, context: Context) -> None:
        check_destination(context, self.filename, "filename")


@dataclass(frozen=True, kw_only=True)
class PropertyTarget(Checked):
    property: str = param(help="The node property, made in every schema that lacks it.")
    type: str | None = param(
        None, help="For vectors, `string` or `float[]`. Left out: the type that the property has, or else `string`."
    )
    overwrite: bool = param(False, help="Replace values that no algorithm wrote.")

    def chosen_type(self, catalog: Catalog, possible: Sequence[str]) -> PropertyType:
        check_name(self.property)
        if self.type and self.type not in possible:
            raise ParameterError(f"type must be {' or '.join(map(quoted, possible))}, not {quoted(self.type)}", "type")
        existing = [found for found in catalog.properties("node") if found.name == self.property]
        wanted = self.type or next((found.type.name for found in existing if found.type.name in possible), possible[0])
        for found in existing:
            if found.type.name != wanted:
                raise ParameterError(
                    f"{found} is {found.type.name}, not {wanted}, and a type cannot change; choose another name",
                    "property",
                )
        return TYPES[wanted]

    def protect(self, context: Context, catalog: Catalog, uuids: NDArray[np.int64]) -> set[int]:
        """Refuse to replace the user's values on these nodes. Gives the schemas where such values are on others."""
        mixed = set()
        for found in catalog.properties("node"):
            if found.name == self.property and not found.computed:
                replaced = np.isin(columns.holders(context.store, found), uuids)
                if replaced.any() and not self.overwrite:
                    raise ParameterError(
                        f"{found} holds values that no algorithm wrote; to replace them, give overwrite: true",
                        "property",
                    )
                if not replaced.all():
                    mixed.add(found.schema.id)
        return mixed

    def protect_unread(self, catalog: Catalog, read: Sequence[Property]) -> None:
        """Refuse to fill the gaps of a property that was read in only some schemas: the others would be all gaps."""
        unread = [found for found in catalog.properties("node") if found.name == self.property and found not in read]
        if unread and any(found.name == self.property for found in read):
            raise ParameterError(
                f"this would replace the vectors in {unread[0]}, which is not read;"
                f" give property: {quoted(self.property)} with no schema",
                "property",
            )

    def write(
        self,
        context: Context,
        possible: Sequence[str],
        uuids: NDArray[np.int64],
        values: Any,
        rest: NDArray[np.int64],
        otherwise: object,
        *,
        whole: bool,
    ) -> int:
        """By `_uuid`, since nodes may have come and gone meanwhile. Returns how many got one of the values.

        The `rest` get `otherwise`. Any others keep theirs, unless the result is for the `whole` graph.
        Vectors are a matrix.
        """
        store, vectors = context.store, tuple(possible) == VECTOR_TYPES
        with store.transaction(write=True), store.caching(_CACHE):
            catalog, (nodes,) = Catalog(store), arrays.integers(store, "node", "_uuid")
            kind = self.chosen_type(catalog, possible)
            mixed = self.protect(context, catalog, nodes if whole else np.append(uuids, rest))
            for schema in catalog.schemas("node").values():
                existing = schema.properties.get(self.property)
                found = existing or catalog.add_property(schema, self.property, kind, vectors=vectors)
                catalog.mark(found, "computed", schema.id not in mixed and (vectors or kind.name != "string"))
            if whole:
                elements.clear_values(store, found)
            alive, others = np.isin(uuids, nodes), rest[np.isin(rest, nodes)].tolist()
            elements.set_values(store, found, others, [otherwise] * len(others))
            parts = batches(len(uuids), values.shape[1] if vectors else 1)
            made = (list(compress(_encoded(kind, values[part], vectors), alive[part].tolist())) for part in parts)
            with closing(one_ahead(made)) as encoded:
                for part, cells in zip(parts, encoded, strict=True):
                    elements.set_values(store, found, uuids[part][alive[part]].tolist(), cells)
        return int(np.count_nonzero(alive))


def _encoded(kind: PropertyType, values: Any, vectors: bool) -> Iterable[object]:
    if vectors:
        return map(bytes.decode, as_text(values)) if kind.name == "string" else packed(values)
    return list(values.tolist()) if isinstance(values, np.ndarray) else map(kind.encode, values)
