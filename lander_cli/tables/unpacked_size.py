"""How large a Parquet table is once unpacked. A few kilobytes can stand for any amount."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lander_cli.tables.footer import chunks_of, columns_of

_CELL = 8  # bytes: a number, or where a text starts
_ROWS_AT_ONCE, _FEW_ROWS = 1_000_000, 64


def unpacks_beyond(data: bytes, footer: pq.FileMetaData, most: int) -> bool:
    """Whether its pages, or its cells, would take more than `most` bytes."""
    pages = cells = 0
    texts = []
    for index, column in enumerate(columns_of(footer)):
        chunks = list(chunks_of(footer, index))
        pages += sum(abs(chunk.total_uncompressed_size) for chunk in chunks)
        cells += sum(abs(chunk.num_values) for chunk in chunks) * max(_CELL, column.length)
        if max(pages, cells) > most:
            return True
        if column.physical_type == "BYTE_ARRAY":
            texts.append((index, chunks))
    # The footer does not tell how long texts are, but none is longer than its pages.
    longest = sum(c.total_uncompressed_size * c.num_values for _, chunks in texts for c in chunks)
    for index, chunks in texts if cells + longest > most else ():
        for size in _text_sizes(data, footer, index, chunks):
            if (cells := cells + size) > most:
                return True
    return False


def _text_sizes(
    data: bytes, footer: pq.FileMetaData, index: int, chunks: list[pq.ColumnChunkMetaData]
) -> Iterator[int]:
    """Yield the sizes of a text column's batches.

    Dictionary and delta encodings can repeat a text.
    """
    encodings = " ".join(encoding for chunk in chunks for encoding in chunk.encodings)
    if "DICTIONARY" not in encodings and "DELTA_BYTE_ARRAY" not in encodings:
        yield sum(chunk.total_uncompressed_size for chunk in chunks)
        return
    spelt = "DELTA" in encodings  # which Arrow cannot read into a dictionary
    path = columns_of(footer).column(index).path
    file = pq.ParquetFile(
        pa.BufferReader(data),
        metadata=footer,
        read_dictionary=None if spelt else range(footer.num_columns),
    )
    for group in range(footer.num_row_groups):
        rows = _FEW_ROWS if spelt else _ROWS_AT_ONCE
        for batch in file.iter_batches(rows, [group], [path], use_threads=False):
            yield sum(map(_size_of, batch.columns))


def _size_of(cells: pa.Array) -> int:
    if isinstance(cells, pa.ExtensionArray):
        return _size_of(cells.storage)
    if pa.types.is_struct(cells.type):
        return sum(map(_size_of, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _size_of(cells.values)
    if pa.types.is_dictionary(cells.type):
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
    return int(cells.nbytes)
