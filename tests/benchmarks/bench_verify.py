"""`lander verify` on 5,000 different landings, each with its own 2,001 points of terrain."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import lander_cli as lander
from tests.benchmarks.figures import Figure, best_seconds, peak_megabytes

FLIGHTS = 5000
READ = """
import pathlib, sys, pyarrow.parquet as pq
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.parquet")):
    pq.ParquetFile(path).read(use_threads=False)
"""
# The library calls that the checks start from. It validates, simulates and compares nothing.
READ_HASH_AND_PARSE = """
import hashlib, pathlib, sys, pyarrow as pa, pyarrow.parquet as pq, pydantic_core
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.parquet")):
    data = path.read_bytes()
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    text, table = file.metadata.metadata[b"lander"], file.read(use_threads=False)
    for part in data, text, *(column.chunk(0).buffers()[-1] for column in table.columns):
        hashlib.sha256(part)
    pydantic_core.from_json(text)
"""


def measure():
    with tempfile.TemporaryDirectory() as folder:
        with mock.patch.dict(os.environ, LANDER_JIT="1"):
            for seed in range(FLIGHTS):
                lander.run("apollo11", seed=seed).save(
                    Path(folder, str(seed % 10), f"{seed}.parquet")
                )

        def verify(path, jobs):
            return peak_megabytes(
                sys.executable, "-m", "lander_cli", "verify", path, "--jobs", jobs
            )

        peaks = []
        read, libraries, one, two = best_seconds(
            lambda: peak_megabytes(sys.executable, "-c", READ, folder),
            lambda: peak_megabytes(sys.executable, "-c", READ_HASH_AND_PARSE, folder),
            lambda: peaks.append(verify(folder, 1)),
            lambda: verify(folder, 2),
            rounds=2,
        )
        tenth = verify(Path(folder, "0"), 1)
    yield Figure("verifying over reading", one / read, f"{one:.1f} s against {read:.1f} s")
    yield Figure("reading, hashing and parsing alone, over reading", libraries / read)
    yield Figure("two jobs over one", one / two, f"{two:.1f} s", at_least=1.6)
    detail = f"{max(peaks):.0f} MB against {tenth:.0f} MB"
    yield Figure("memory for 5,000 over 500", max(peaks) / tenth, detail, at_most=1.15)
