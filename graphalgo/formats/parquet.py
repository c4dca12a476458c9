"""Reads Parquet."""

from collections.abc import Iterator
from typing import Any

import pyarrow.parquet

from graphalgo.formats.faults import Faults
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import of_arrow
from graphalgo.formats.sheet import Sheet, batch_rows


def read_parquet(file: InputFile) -> Sheet:
    with file.binary("Parquet") as stream:
        whole = pyarrow.parquet.ParquetFile(stream)
        schema, count = whole.schema_arrow, whole.metadata.num_rows

    def batches() -> Iterator[Any]:
        with file.binary("Parquet") as stream:
            reader = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            for group in range(reader.num_row_groups):
                about = reader.metadata.row_group(group)
                rows = batch_rows(about.num_rows, about.total_byte_size)
                for batch in reader.iter_batches(rows, [group], use_threads=False):
                    batch.validate(full=True)  # the reader does not check that text is UTF-8
                    yield batch

    with file.explained("Parquet"):
        return of_arrow(schema, batches(), Faults(file.origin, file.options.skips), count)
