"""Any file gives a result or a clear error, and any spelling of a number gives that number."""

import json
import warnings
from contextlib import suppress
from decimal import Decimal

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lander_cli as lander
from lander_cli.controls.table import table_driver
from lander_cli.physics import kind_named
from tests.support import write
from tests.tables.sheets import read, sheet
from tests.tables.test_forms import DELIMITED, JSON, PARQUET, parquet

MISSION = lander.load_mission("apollo11")
NAMES = (
    "t frame ms timeStamp throttle turn attitude type code key x y vx vy altitude angle fuel state"
)
HEADERS = st.sampled_from([*NAMES.split(), "", "Time (ms)", "y [", "vy_ft_s", "throttle (%)"])
ODD = ["", "-", '"', "1,5", "40%", "nan", "1e308", "1e-320", "0:01", "9999-12-31T23:59Z", "#", "٣"]
CELLS = st.one_of(
    st.integers(-2, 9).map(str),
    st.floats(0, 1).map(repr),
    st.sampled_from([*ODD, "keydown", "keyup", "blur", "w", "LANDED"]),
    st.text(max_size=4),
)
SAMPLES = [x if isinstance(x, bytes) else x.encode() for x in (*DELIMITED.values(), *JSON.values())]
SAMPLES += [parquet(columns) for columns in PARQUET.values()]


def is_read_or_refused(content, name="input.csv"):
    """As controls, as telemetry and as terrain."""
    path = write(name, content)

    def controls():
        cues = table_driver(kind_named("lander"), MISSION, path).cues
        assert (np.diff(cues.frames) >= 0).all() and (abs(cues.values[:, :2]) <= 1).all()

    def telemetry():
        lander.import_flight(path, mission=MISSION, sort=True).save("import.parquet")

    def terrain():
        lander.load_mission(write("m.toml", f'terrain.file = "{name}"'))

    for reader in (controls, telemetry, terrain):
        try:
            with warnings.catch_warnings(action="ignore", category=lander.LanderWarning):
                reader()
        except lander.LanderError as error:
            assert error.where and error.cause and error.remedy


@given(st.binary(max_size=60) | st.text(',;\t "\n\r#[]{}:.0123t%e-', max_size=40).map(str.encode))
def test_any_bytes(content):
    is_read_or_refused(content)


@given(
    st.lists(HEADERS, min_size=1, max_size=4),
    st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=4),
    st.sampled_from(",;\t "),
)
def test_any_cells(headers, rows, mark):
    lines = [["t", *headers], *([str(n), *row] for n, row in enumerate(rows))]
    is_read_or_refused("\n".join(map(mark.join, lines)))


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | CELLS,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(HEADERS, inner, max_size=3),
        max_leaves=8,
    ),
    st.integers(1, 2),
)
def test_any_json(document, lines):
    is_read_or_refused(f"{json.dumps(document)}\n" * lines, "input.json")


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.integers(0, 999), st.integers(0, 3), st.binary(max_size=3))
def test_any_damage_to_a_good_file(sample, place, lost, added):
    place %= len(sample)
    is_read_or_refused(sample[:place] + added + sample[place + lost :])


SIZES = st.sampled_from([0.0, 1.0, -1.0, 1e-300, 1e14]) | st.floats(-50, 50)


@given(
    st.dictionaries(
        st.sampled_from(["x", "y", "vx", "vy", "altitude", "angle", "fuel"]),
        st.lists(SIZES | st.just(""), min_size=4, max_size=4),
        min_size=2,
    ),
    st.lists(SIZES, min_size=4, max_size=4, unique=True).map(sorted),
    st.none() | SIZES,
)
@example({"vx": [1.0, "", "", ""], "y": [0.0, 1e14, 0.0, ""]}, [-1.0, 0.0, 1e-300, 1.0], None)
@example({"y": ["", 1.0, "", 0.0], "vx": [0.0] * 4}, [-1.0, 0.0, 0.5, 1.0], 0.0)
@example({"x": ["", 0.0, "", ""], "y": ["", "", 1.0, -1.0]}, [0.0, 0.5, 1.0, 2.0], None)
def test_whatever_imports_is_a_whole_flight(columns, times, touchdown):
    rows = [["t", *columns], *zip(times, *columns.values(), strict=True)]
    path = write("log.csv", "\n".join(",".join(map(str, row)) for row in rows))
    with suppress(lander.LanderError), warnings.catch_warnings():
        warnings.simplefilter("ignore", lander.LanderWarning)
        lander.import_flight(path, touchdown_at=touchdown).save("log.parquet")
        path = None
    if path is None:
        arrays = lander.load("log.parquet").arrays
        assert arrays["t"][0] == 0 and (np.diff(arrays["t"]) > 0).all()
        assert all(np.isfinite(arrays[name]).all() for name in ("x", "y", "altitude"))


@given(
    st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]),
    st.sampled_from(["{}", '"{}"', " {} ", "{} m"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_every_float_comes_back_with_the_same_bits(numbers, marks, form, end, encoding):
    delimiter, decimal = marks
    rows = [["t", "altitude"]] + [
        [f"0{decimal}5", form.format(repr(number).replace(".", decimal))] for number in numbers
    ]
    table = sheet(end.join(map(delimiter.join, rows)).encode(encoding))
    assert table.numbers("altitude").tobytes() == np.array(numbers).tobytes()


@given(st.lists(st.decimals(0, 100, places=6), min_size=1, max_size=5), st.booleans())
def test_per_cent_is_the_nearest_float_by_either_route(shares, irregular):
    content = "t,throttle\n" + "".join(f"0,{share}%\n" for share in shares) + "0,1\n" * irregular
    expected = [float(share / Decimal(100)) for share in shares] + [1.0] * irregular
    assert read(content)[1] == expected


@given(st.integers(0, 400_000_000))
def test_a_clock_time_is_the_same_float_as_its_seconds(ms):
    cell = f"{ms // 3_600_000}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"
    assert read(f"t,throttle\n{cell},0\n")[0] == [ms / 1000]
