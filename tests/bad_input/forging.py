"""Another program's writer of flights: any table and metadata, sealed as docs/format.md says."""

import hashlib
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import write

_BLANK = "0" * 64


def opened(path):
    """A flight's table, and its metadata without the digests."""
    table = pq.read_table(path)
    document = json.loads(table.schema.metadata[b"lander"])
    del document["digests"]
    return table.replace_schema_metadata(), document


def hash_of(table):
    whole = hashlib.sha256()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type in (pa.int64(), pa.float64()):
            values = column.to_numpy()
            data = np.where(values != values, np.nan, values) if values.dtype == float else values
        else:
            data = "".join(f"{value}\n" for value in column.to_pylist()).encode()
        whole.update(f"{name}\n".encode() + hashlib.sha256(data).digest())
    return whole.hexdigest()


def forge(path, table, document, hash=None, **options):
    """`document` may be JSON already, for what `json` would not write."""
    text = document if isinstance(document, str) else json.dumps(document, separators=(",", ":"))
    head = f'{text[:-1]},"digests":{{"frames":"{hash or hash_of(table)}"'
    sealed = (
        f'{head},"metadata":"{hashlib.sha256(head.encode()).hexdigest()}","file":"{_BLANK}"}}}}'
    )
    buffer = io.BytesIO()
    rows = options.pop("row_group_size", None)
    options = {"compression": "zstd", "store_schema": False} | options
    with pq.ParquetWriter(buffer, table.schema, **options) as writer:
        writer.write_table(table, rows)
        writer.add_key_value_metadata({"lander": sealed})
    before, _, after = buffer.getvalue().rpartition(_BLANK.encode())
    return write(path, before + hashlib.sha256(before + after).hexdigest().encode() + after)
