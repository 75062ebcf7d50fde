from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli import LanderError
from lander_cli.missions import bounds, terrain_file
from lander_cli.missions.toml_text import parse_toml
from tests.support import write

PROFILE = "x,y\n0,10\n100,0\n200,0\n400,50\n"
POINTS = ((0, 10), (100, 0), (200, 0), (400, 50))


def load(profile=PROFILE, keys="", **overrides):
    write("site/profile.csv", profile)
    path = write("site/crater.toml", f'pilot = "auto"\n[terrain]\nfile = "profile.csv"\n{keys}')
    return lander.load_mission(path, overrides=overrides)


@pytest.mark.parametrize(
    ("profile", "keys"),
    [
        (PROFILE, ""),
        ("Elevation [cm];Distance (km)\n1000;0\n0;0,1\n0;0,2\n5000;0,4\n", ""),
        (
            "<br />\n\nposition,DEM,lon\n  0.0,  10,  7\n  0.1,  0, 7\n 0.2, 0, 7\n 0.4, 50, 7\n",
            'x_column = "position"\nx_unit = "km"\ny_column = "dem"',
        ),
        ("4\n0 10\n100 0\n200 0\n400 50\n1 2 3\n", 'x_column = 1\ny_column = 2\nrows = "2-5"'),
        ("x;y\n0;10\n100,000;0\n200,000;0\n400;50\n", 'decimal = ","'),
    ],
)
def test_columns_and_units(profile, keys):
    mission = load(profile, keys)
    assert (mission.terrain.points, mission.pads) == (POINTS, ((100, 200),))


def test_a_flight_keeps_the_points_and_never_reads_the_file_again():
    flight = lander.run(load())
    assert flight.outcome == "LANDED" and 100 < flight.touchdown["x"] < 200
    flight.save("flight.parquet")
    for path in ("site/profile.csv", "profile.csv"):
        write(path, "not a table")
    stored = lander.load("flight.parquet")
    assert (stored.mission.terrain.file, stored.mission.terrain.points) == ("profile.csv", POINTS)
    assert str(Path.cwd()).encode() not in Path("flight.parquet").read_bytes()
    assert lander.replay(stored, overrides={"limits.max_tilt": 9}).hash == flight.hash


def test_a_stored_mission_that_names_a_file_but_has_no_points_is_refused():
    flight, path = lander.run(load()), str(Path("site/profile.csv").absolute())
    terrain = flight.mission.terrain.model_copy(update={"points": None, "file": path})
    mission = flight.mission.model_copy(update={"terrain": terrain})
    lander.Flight(mission, flight.arrays, flight.verdict, flight.origin).save("odd.parquet")
    with pytest.raises(LanderError, match="never read"):
        lander.load("odd.parquet")


def test_a_file_and_points_replace_each_other_across_layers():
    level = ((0, 0), (300, 0))
    given = load(**{"terrain.points": level})
    assert (given.terrain.points, given.terrain.file) == (level, None)
    again = lander.replay(lander.run(given), overrides={"terrain.file": "site/profile.csv"})
    assert (again.mission.terrain.points, again.mission.pads) == (POINTS, ((100, 200),))
    assert len(load(**{"terrain.file": False}).terrain.points) > 1000  # generated


def test_overrides_that_cannot_take_effect():
    with pytest.raises(LanderError, match="roughness: cannot take effect"):
        load(**{"terrain.roughness": 3})
    with pytest.raises(LanderError, match="x_unit: cannot take effect"):
        lander.replay(lander.run(load()), overrides={"terrain.x_unit": "km"})


def test_an_edited_file_makes_the_flight_stale():
    lander.run(load()).save("site/crater.parquet")
    assert lander.verify("site").passed
    write("site/profile.csv", PROFILE.replace("400,50", "400,51"))
    assert [result.status for result in lander.verify("site").results] == ["stale"]


def test_the_file_is_not_overwritten_by_the_flight(cli):
    load()
    result = cli("run", "site/crater.toml", "-o", "site/profile.csv")
    assert result.status == 2 and Path("site/profile.csv").read_text() == PROFILE


@pytest.mark.parametrize(
    ("profile", "keys", "message"),
    [
        ("x,y\n0,0\n300,0\n250,9\n", "", "line 4: x must increase, but is 250 after 300. Overh"),
        ("x,y\n0,0\n300,\n400,0\n", "", "line 3: y is empty"),
        ("x,y\n0,0\n2e9,0\n", "", "line 3: x is beyond"),
        ("x,y\n0,0\n", "", "has only one terrain point"),
        ("position,DEM\n0,0\n1,0\n", "", "'position', 'DEM'.*terrain.x_column.*terrain.x_unit"),
        ("0,0\n400,0\n", "", "no header.*terrain.x_column=N"),
        ("x (px),y\n0,0\n400,0\n", "", "not a known unit.*terrain.x_unit"),
        (PROFILE, 'y_unit = "yards"', "line 4: terrain.y_unit: cannot be 'yards'"),
        (PROFILE, "y_column = 1.5", "line 4: terrain.y_column: cannot be 1.5. Give a header"),
        (PROFILE, "points = [[0, 0], [400, 0]]", "line 3: terrain.file: cannot be used beside"),
    ],
)
def test_refusals(profile, keys, message):
    with pytest.raises(LanderError, match=message):
        load(profile, keys)


def test_too_many_points_in_a_file(monkeypatch):
    monkeypatch.setattr(terrain_file, "MAX_POINTS", 3)
    with pytest.raises(LanderError, match=r"limit of 3 terrain points.*terrain.rows"):
        load()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_mission_as_windows_saves_it(encoding):
    path = write("m.toml", 'name = "Höhe"\r\n[start]\r\ny = 77\r\n'.encode(encoding))
    mission = lander.load_mission(path)
    assert (mission.name, mission.start.y) == ("Höhe", 77)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "[terrain]\npoints = [" + "[1,2]," * 1_000_001 + "]", "1,000,000 terrain points"),
        (lambda: "a = " + "[" * 9000, "nested deeper"),
        (lambda: "a = {" + "b." * 9000 + "c = 1}", "nested deeper"),
        (lambda: "[" + '"b".' * 9000 + "c]", "nested deeper"),
        (lambda: " " * 16_000_001, "limit of 16 MB"),
    ],
)
def test_a_mission_over_a_limit_is_refused(text, message):
    with pytest.raises(LanderError, match=message):
        lander.load_mission(write("big.toml", text()))


def test_a_character_pasted_from_a_web_page_is_named():
    with pytest.raises(LanderError, match=r"line 1.*no-break space"):
        lander.load_mission(write("m.toml", "seed =\xa05\n"))


def test_brackets_and_dots_in_comments_and_text_are_no_nesting():
    text = f'# {"[" * 6000}\nname = "{"a." * 50}{"{" * 50}"\n'
    assert lander.load_mission(write("m.toml", text)).name == "a." * 50 + "{" * 50


@pytest.mark.parametrize("mark", [-32768, -9999, -999, 32767, 65535, -99999])
@pytest.mark.parametrize("keys", ["", 'y_unit = "ft"'])
def test_a_mark_for_no_data_is_named_and_not_flown_into(mark, keys):
    with pytest.warns(lander.LanderWarning, match=f"line 4: y is {mark}, .*no data.*2 such points"):
        mission = load(f"x,y\n0,10\n100,0\n150,{mark}\n170,{mark}\n200,0\n400,50\n", keys)
    assert [x for x, _ in mission.terrain.points] == [0, 100, 200, 400]


def test_a_real_depth_of_999_m_is_kept():
    assert len(load("x,y\n0,-900\n100,-999\n200,-950\n300,-950\n").terrain.points) == 4


@pytest.mark.parametrize(
    ("array", "refused"),
    [
        ("[1, 2, 3]", False),
        ("[1, 2, 3, # a, b, c\n]", False),
        ("[1, 2, 3, 4]", True),
        ("[[1, 2], {a = 1, b = 2}, ',,,,']", False),
        ("{a = 1, b = 2, c = 3, d = 4, e = 5}", False),
        ('{a = [[0], [\']\', "\\"]", 3, 4]]}', True),
        ('"""\n[1, 2, 3, 4, 5]"""', False),
    ],
)
def test_long_arrays_are_found_without_parsing_them(monkeypatch, array, refused):
    monkeypatch.setattr(bounds, "MAX_ENTRIES", 3)
    text = f"# [1, 2, 3, 4, 5]\nkey = {array}\n"
    assert (bounds.without_long_arrays(text) != text) == refused
    if refused:
        with pytest.raises(
            lander.LanderError, match=r"f: key(\.a)?: is over the limit of 3 entries"
        ):
            parse_toml(text, "f")
