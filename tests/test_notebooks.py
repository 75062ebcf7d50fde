"""What the API takes and returns in a notebook."""

import numpy as np
import pandas
import polars
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import LEVEL, write

DROP = {"name": "<b>&", "terrain.points": LEVEL, "start": {"y": 2.5}, "sim.rate": 10}
CONTROLS = {"t": [0.0, 0.5], "throttle": [0.0, 0.05]}


def test_a_dictionary_is_a_mission():
    written = write("m.toml", 'name = "a"\nbase = "hop"\n[start]\nfuel = 7')
    assert lander.load_mission(
        {"name": "a", "base": "hop", "start.fuel": 7}
    ) == lander.load_mission(written)
    with pytest.raises(lander.LanderError, match=r"dictionary: start\.fule: unknown key"):
        lander.run({"start": {"fule": 7}})


@pytest.mark.parametrize(
    "table",
    [
        pandas.DataFrame(CONTROLS),
        pandas.DataFrame(CONTROLS).set_index("t"),
        pandas.DataFrame(CONTROLS, index=[7, 3]),
        polars.DataFrame(CONTROLS),
        CONTROLS,
    ],
)
def test_a_dataframe_flies_as_its_file_does(table):
    expected = lander.run(DROP, inputs=write("c.csv", "t,throttle\n0,0\n0.5,0.05"))
    assert lander.run(DROP, inputs=table).hash == expected.hash
    assert lander.sweep(DROP, 1, inputs=table).table["touchdown_vy"].to_pylist() == [
        expected.touchdown["vy"]
    ]


def test_a_range_can_be_a_dataframe_s_time_and_errors_name_no_scratch_file():
    table = pandas.DataFrame({"throttle": [0, 0.05]}, index=pandas.RangeIndex(2, name="t"))
    assert lander.run(DROP, inputs=table).hash == lander.run(DROP, inputs=table.reset_index()).hash
    with pytest.raises(lander.LanderError, match=r"^the dataframe"):
        lander.run(DROP, inputs={"t": [0, 1], "throttle": ["full", "off"]})
    with pytest.raises(lander.LanderError, match="column 't' is a dict, not a list"):
        lander.run(DROP, inputs=pandas.DataFrame(CONTROLS).to_dict())


def test_a_dataframe_imports():
    log = pandas.DataFrame({"Time (ms)": [0, 1000, 2000], "altitude": [2, 1, 0], "vy": -1.0})
    assert lander.import_flight(log).touchdown["t"] == 2
    with pytest.raises(lander.LanderError, match="is not a table"):
        lander.import_flight(7)


def test_vary_takes_lists_and_the_sweep_holds_its_cases(monkeypatch):
    vary = {"start.y": [2, 3, 9], "physics.gravity": np.array([1.0, 2.0])}
    table = lander.sweep(DROP, vary=vary).table.to_pydict()
    assert (table["start.y"], table["physics.gravity"]) == ([2, 3, 9] * 2, [1] * 3 + [2] * 3)
    monkeypatch.setattr("lander_cli.sweeps.api.MOST_KEPT", 5)
    assert lander.sweep(DROP, vary=vary, output="s.parquet").table.to_pydict() == table
    with pytest.raises(lander.LanderError, match="Give it an output file"):
        _ = lander.sweep(DROP, vary=vary).table


def test_results_display_themselves_with_text_as_text():
    flight, sweep = lander.run(DROP), lander.sweep(DROP, vary={"start.y": [2, 9]})
    assert "&lt;b&gt;&amp;: LANDED" in flight._repr_html_() and "<svg" in flight._repr_html_()
    assert "&lt;b&gt;&amp;: 2 cases, 50% succeed" in sweep._repr_html_()
    assert lander.plot(flight)._repr_png_().startswith(b"\x89PNG")


def test_with_new_terrain_the_dispersion_is_measured_from_the_pad():
    quick = {"sim.rate": 10, "terrain.spacing": 2}
    sweep = lander.sweep("apollo11", vary={"seed": range(6)}, overrides=quick)
    places = lander.plot_sweep(sweep).axes[0]
    bars = [bar.get_x() for bar in places.patches]
    assert places.get_xlabel() == "miss distance (m)"
    assert max(bars) == approx(max(sweep.table["miss_distance"].to_pylist()), abs=0.05)
