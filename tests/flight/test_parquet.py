import gc
import hashlib
import json
import os
import random
import struct
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from tests.support import fly, hold, python, write

COLUMNS = "frame t x y vx vy angle altitude fuel accel throttle turn state".split()  # noqa: SIM905


@pytest.fixture
def stored():
    flight = fly(start__y=3, script=hold(throttle=0.02, turn=0.1), name="Møn")
    flight.save("f.parquet")
    return flight


def refusal(path):
    with pytest.raises(lander.LanderError) as caught:
        lander.load(path)
    return str(caught.value)


def test_pandas_polars_and_duckdb_read_the_same_values(stored):
    expected = stored.table.to_pydict()
    assert list(expected) == COLUMNS
    assert pandas.read_parquet("f.parquet").to_dict("list") == expected
    assert polars.read_parquet("f.parquet").to_dict(as_series=False) == expected
    assert duckdb.sql("from 'f.parquet'").fetchall() == list(zip(*expected.values(), strict=True))
    assert pq.read_schema("f.parquet").types == [pa.int64(), *[pa.float64()] * 11, pa.string()]


def test_the_metadata_is_json_with_the_whole_mission_and_no_path(tmp_path):
    write("deep/in.csv", "t,throttle\n0,0.01")
    lander.run("apollo11", inputs=tmp_path / "deep/in.csv").save("f.parquet")
    text = pq.read_schema("f.parquet").metadata[b"lander"].decode()
    document = json.loads(text)
    assert (document["format_version"], document["outcome"]) == (3, "CRASHED")
    assert document["origin"] == {"source": "table", "name": "in.csv"}
    assert document["mission"]["physics"]["gravity"] == 1.62
    assert len(document["mission"]["terrain"]["points"]) == 2001
    assert "deep" not in text


def test_the_hash_is_as_the_docs_define_it(stored):
    whole = hashlib.sha256()
    for name, values in pq.read_table("f.parquet").to_pydict().items():
        if name == "state":
            data = "".join(f"{value}\n" for value in values).encode()
        else:
            data = struct.pack(f"<{len(values)}{'q' if name == 'frame' else 'd'}", *values)
        whole.update(f"{name}\n".encode() + hashlib.sha256(data).digest())
    assert stored.hash == whole.hexdigest()


def test_zero_and_negative_zero_are_different_flights():
    plus, minus = (fly(start__y=2, script=hold(turn=turn)) for turn in (0.0, -0.0))
    assert plus.table.equals(minus.table)
    assert lander.diff(plus, minus).results[0].status == "close"
    assert plus.hash != minus.hash


@pytest.mark.parametrize("name", ["apollo11", "apollo-lm", "hop", "scripted", "lunar-1969"])
def test_a_frame_takes_at_most_60_bytes(name):
    flight = lander.run(name)
    flight.save("f.parquet")
    assert Path("f.parquet").stat().st_size - len(flight.mission.model_dump_json()) <= 60 * len(
        flight
    )


def test_a_flipped_bit_in_any_byte_is_refused(stored):
    data, chance = Path("f.parquet").read_bytes(), random.Random(1)
    for place in range(len(data)):
        flipped = bytearray(data)
        flipped[place] ^= 1 << chance.randrange(8)
        assert refusal(write("bad.parquet", bytes(flipped))).startswith("bad.parquet")


def test_a_truncated_file_is_refused(stored, cli):
    data = Path("f.parquet").read_bytes()
    for size in (0, 3, 4, 100, len(data) // 2, len(data) - 1):
        result = cli("show", write("bad.parquet", data[:size]))
        assert (result.status, result.out, result.err.startswith("error: bad.parquet")) == (
            2,
            "",
            True,
        )


def test_page_checksums_are_there_for_other_readers_too(stored):
    data = bytearray(Path("f.parquet").read_bytes())
    data[pq.read_metadata("f.parquet").row_group(0).column(3).data_page_offset + 100] ^= 1
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(write("bad.parquet", bytes(data)), page_checksum_verification=True)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda: pandas.read_parquet("f.parquet").to_parquet("g.parquet"),
        lambda: polars.read_parquet("f.parquet").write_parquet("g.parquet"),
        lambda: duckdb.sql("copy (from 'f.parquet') to 'g.parquet'"),
    ],
)
def test_a_rewrite_that_drops_the_metadata_points_to_import(stored, rewrite):
    rewrite()
    assert "lander import" in refusal("g.parquet")


def test_a_faithful_copy_opens_but_an_edited_one_does_not(stored):
    table = pq.read_table("f.parquet")
    pq.write_table(table, "g.parquet", row_group_size=7)
    assert lander.load("g.parquet").hash == stored.hash

    nan = pa.array([float("nan")] * len(table))
    for edited in (table[:-1], table[:0], table.drop(["fuel"]), table.set_column(2, "x", nan)):
        pq.write_table(edited.replace_schema_metadata(table.schema.metadata), "g.parquet")
        assert "damaged" in refusal("g.parquet")
    for old, new, message in (
        (b'"gravity":1.62', b'"gravity":1.63', "metadata does not match"),
        (b'"format_version":3', b'"format_version":99', "newer flight format 99"),
    ):
        metadata = {b"lander": table.schema.metadata[b"lander"].replace(old, new)}
        pq.write_table(table.replace_schema_metadata(metadata), "g.parquet")
        assert message in refusal("g.parquet")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")
@pytest.mark.parametrize(
    ("sabotage", "status"),
    [
        ("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9000, 9000))", 2),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -9),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGINT)", 130),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)", 143),
    ],
)
def test_a_failed_or_killed_write_leaves_the_old_file_whole(stored, sabotage, status):
    code = f"import os, signal; from lander_cli.cli import main; {sabotage}; main()"
    done = python("-B", "-c", code, "run", "apollo11", "-o", "f.parquet")
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert lander.load("f.parquet").hash == stored.hash
    assert len(list(Path().glob(".*.part"))) == (status == -9)


def test_an_opened_flight_leaves_nothing_for_the_cycle_collector(stored):
    """The command line seldom collects, so a cycle would grow with the number of flights."""
    lander.load("f.parquet")
    gc.collect()
    gc.disable()
    try:
        lander.load("f.parquet")
        assert gc.collect() == 0
    finally:
        gc.enable()
