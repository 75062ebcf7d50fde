import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lander_cli as lander
from lander_cli import LanderError, LanderWarning
from tests.support import mission, write


def fly_log(content, frames=6, **keys):
    path = str(write("keys.txt", content))
    return lander.run(mission(sim__rate=10, sim__max_time=frames / 10, inputs=path, **keys))


def pressed(events, column="throttle", frames=6, **keys):
    """Events such as "0.1 +KeyW, 0.3 -KeyW, 0.4 blur", at 10 frames a second."""
    lines = ["t,type,code"]
    for t, event in map(str.split, events.split(",")):
        action = {"+": "keydown,", "-": "keyup,"}.get(event[0])
        lines.append(f"{t},{action + event[1:] if action else event}")
    return fly_log("\n".join(lines), frames, **keys).arrays[column][:-1].tolist()


@pytest.mark.parametrize("key", ["ArrowUp", "KeyW", "Space", "ArrowDown", "KeyS"])
def test_the_keys_that_fire(key):
    assert pressed(f"0.1 +{key}, 0.3 -{key}") == [0, 1, 1, 0, 0, 0]


def test_opposite_keys_cancel_and_two_alike_are_no_stronger():
    events = "0 +ArrowLeft, 0.1 +KeyA, 0.2 +KeyD, 0.3 -KeyA, 0.4 -ArrowLeft, 0.5 +ArrowRight"
    assert pressed(events, "turn") == [-1, -1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("events", "throttles"),
    [
        ("0.11 +KeyW, 0.12 -KeyW", [0, 1, 0, 0, 0, 0]),  # a tap
        ("0.1 +KeyW, 0.1 blur", [0, 1, 0, 0, 0, 0]),
        ("0.1 +KeyW, 0.3 -KeyW, 0.3 +KeyW", [0, 1, 1, 1, 1, 1]),
        ("0 -KeyW, 0.2 +KeyW, 0.3 -Space", [0, 0, 1, 1, 1, 1]),  # keyups without keydowns
        ("0 +KeyW, 0.1 +KeyW, 0.2 +KeyW, 0.2 -KeyW", [1, 1, 0, 0, 0, 0]),  # auto-repeat
        ("0 +KeyW, 0.1 +Space, 0.2 -KeyW, 0.4 -Space", [1, 1, 1, 1, 0, 0]),
        ("0 +KeyW, 0 +Space, 0.2 blur, 0.4 +KeyW", [1, 1, 0, 0, 1, 1]),
    ],
)
def test_held_keys_are_a_set(events, throttles):
    assert pressed(events) == throttles


def test_the_lever_moves_by_half_a_second_and_stops_at_its_ends():
    throttles = pressed("0 +Space, 0 +KeyE, 1 -KeyE, 1 +KeyQ, 4 -KeyQ, 4 +KeyE, 5 -KeyE", frames=60)
    down, up = [1 - k / 20 for k in range(1, 21)], [k / 20 for k in range(1, 11)]
    assert throttles == [1] * 10 + down + [0] * 10 + up + [0.5] * 10


def test_the_lever_alone_does_not_fire():
    assert pressed("0 +KeyQ, 0.4 -KeyQ, 0.5 +KeyW") == [0, 0, 0, 0, 0, 0.8]


def test_keys_remap_under_any_spelling_and_leave_the_others():
    keys = {"down": {"throttle": 0.25}, "j": {"throttle": 0.5, "turn": -1}, "Space": {}}
    events = "0 +ArrowDown, 0.1 +KeyJ, 0.2 +KeyW, 0.3 blur, 0.4 +Space"
    assert pressed(events, keys=keys) == [0.25, 0.5, 1, 0, 0, 0]
    assert pressed(events, "turn", keys=keys) == [0, -1, -1, 0, 0, 0]


@pytest.mark.parametrize(
    ("binding", "message"),
    [({"throtle": 1}, "keys.KeyX.throtle: unknown key. Did"), ({"turn": 2}, "from -1 to 1")],
)
def test_bad_bindings(binding, message):
    with pytest.raises(LanderError, match=message):
        pressed("0 +KeyX", keys={"KeyX": binding})


@pytest.mark.parametrize(
    "content",
    [
        "ms,event,key\n0,keyup,a\n100,keydown,W\n300,keyup,w\n",
        "t,type,key\n0.1,keydown, \n0.3,keyup,Spacebar\n",
        "Frame;Type;Key Code\r\n1;KeyDown;38\r\n3;KeyUp;38.0\r\n",
        "timeStamp,type,code\n8123.5,keyup,KeyD\n8223.5,keydown,Space\n8423.5,blur,\n",
        "timeStamp,type,code\n1735689600000,blur,\n1735689600100,keydown,Up\n1735689600300,blur,\n",
        "t,type,code,key\n0.1,keydown,KeyW,z\n0.3,keyup,,w\n",
        "t,type,code,repeat\n0.1,pointerdown,Space,false\n0.3,pointerup,Space,false\n",
        json.dumps(
            [
                {"frameCount": n, "keyCode": 87, "event": e}
                for n, e in [(1, "keydown"), (3, "keyup")]
            ]
        ),
        '{"t": 0.1, "type": "keydown", "keyCode": 32}\n{"t": 0.3, "type": "blur"}\n',
    ],
)
def test_every_form_of_log(content):
    assert fly_log(content).arrays["throttle"].tolist() == [0, 1, 1, 0, 0, 0, 0]


def test_a_pointer_without_a_key_can_be_bound():
    events = "0.1 pointerdown, 0.2 pointerup"
    assert pressed(events, keys={"Pointer": {"throttle": 1}}) == [0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ("0 +KeyZ, 0 +KeyZ", "no control is bound to 'KeyZ';"),
        ("0 mousemove", "ignoring the events 'mousemove'"),
        ("0 -KeyW, 500 +KeyW", "line 3: the inputs start after the flight"),
    ],
)
def test_what_has_no_effect_is_a_warning(events, message):
    with pytest.warns(LanderWarning, match=message):
        assert pressed(events) == [0] * 6


def test_times_that_no_flight_could_reach_are_refused():
    with pytest.raises(lander.LanderError, match=r"the inputs start after .* in ms"):
        pressed("0 -KeyW, 500 +KeyW, 1900 -KeyW")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("t,type,code\n0,keydown,KeyW\n1,keyupp,KeyW\n", "line 3: unknown event.*mean keyup"),
        ("t,type,code\n0,keydown,\n", "line 2: keydown names no key"),
        ("t,type,code\n1,keydown,KeyW\n0,keyup,KeyW\n", "line 3: time goes back"),
        ("t,code\n1,KeyW\n", "no column for the event.*table.map.type"),
        ("t,type\n1,keydown\n", "no column for the key.*table.map.code"),
        ("0.1,keydown,KeyW\n", "no header"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(LanderError, match=message):
        fly_log(content)


def test_the_flight_replays_without_its_log():
    flight = fly_log("t,type,code\n0,keydown,KeyW\n0.1,keydown,KeyQ\n0.2,keydown,KeyA\n")
    write("keys.txt", "").unlink()
    assert lander.replay(flight).hash == flight.hash


@given(st.lists(st.tuples(st.integers(0, 7), st.booleans(), st.sampled_from("WS")), min_size=1))
def test_the_engine_fires_while_a_key_is_down_or_has_just_gone_down(events):
    events = [(0, True, "W"), *sorted(events, key=lambda event: event[0])]
    expected, held = [], set()
    for frame in range(8):
        tapped = False
        for _, down, key in (event for event in events if event[0] == frame):
            tapped |= down and key not in held
            held = held | {key} if down else held - {key}
        expected.append(float(tapped or bool(held)))
    text = ",".join(f"{frame / 10} {'-+'[down]}Key{key}" for frame, down, key in events)
    assert pressed(text, frames=8) == expected


def throttles(header, events, **keys):
    """One event a frame, from frame 0, each written as its cells after the time."""
    rows = [
        dict(zip(header.split(), event, strict=True), frame=n) for n, event in enumerate(events)
    ]
    flight = fly_log(json.dumps(rows), len(events), keys=keys)
    return flight.arrays["throttle"][:-1].tolist()


FIRE = {"throttle": 1}


@pytest.mark.parametrize("name", ["Shift", "Control", "Alt", "Meta", "OS"])
def test_the_two_sides_of_a_modifier_are_held_separately(name):
    steps = [("down", 1), ("down", 2), ("up", 1), ("up", 2)]
    codes = [(event, name + ["Left", "Right"][side - 1]) for event, side in steps]
    assert throttles("type code", codes, **{name: FIRE}) == [1, 1, 1, 0]
    located = [(event, name, side) for event, side in steps]
    assert throttles("type key location", located, **{name: FIRE}) == [1, 1, 1, 0]


def test_a_modifier_with_no_side_matches_either():
    events = [("down", "ShiftLeft"), ("up", "Shift"), ("down", "16"), ("up", "ShiftRight")]
    assert throttles("type code", events, ShiftLeft=FIRE) == [1, 0, 1, 0]


@pytest.mark.parametrize(("one", "other"), [("ShiftLeft", "ShiftRight"), ("1", "!")])
def test_sides_and_symbols_can_be_bound_apart(one, other):
    events = [("down", one), ("up", one), ("down", other), ("up", other)]
    assert throttles("type key", events, **{one: FIRE, other: {"throttle": 0.5}}) == [1, 0, 0.5, 0]


PAIRS = r"""1! 2@ 3# 4$ 5% 6^ 7& 8* 9( 0) -_ =+ [{ ]} \| ;: '" ,< .> /? `~"""


@pytest.mark.parametrize("pair", PAIRS.split())
def test_a_key_is_released_whatever_shift_makes_of_it(pair):
    plain, shifted = pair
    events = [("down", plain), ("down", shifted), ("up", shifted), ("down", shifted), ("up", plain)]
    assert throttles("type key", events, **{plain: FIRE}) == [1, 1, 0, 1, 0]


def test_on_another_layout_the_key_code_pairs_the_symbols_or_else_it_asks():
    german = [("down", "3", 51), ("down", "§", 51), ("up", "§", 51)]
    assert throttles("type key keyCode", german, Digit3=FIRE) == [1, 1, 0]
    with pytest.raises(lander.LanderError, match=r"record 2: .*Digit3 stays held.*code"):
        throttles("type key", [("down", "3"), ("up", "§")], Digit3=FIRE)


LEGACY = {59: "Semicolon", 61: "Equal", 173: "Minus", 224: "Meta", 91: "MetaLeft", 192: "Backquote"}
LEGACY |= {220: "Backslash", 222: "Quote", 107: "NumpadAdd", 109: "NumpadSubtract", 46: "Delete"}


@pytest.mark.parametrize(("number", "code"), LEGACY.items())
def test_legacy_key_codes(number, code):
    events = [("down", number), ("up", number)]
    assert throttles("type keyCode", events, **{code: FIRE}) == [1, 0]
