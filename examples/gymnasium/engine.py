"""Gymnasium's own Box2D LunarLander as an engine. It needs `pip install "gymnasium[box2d]"`."""

from math import degrees

from gymnasium.envs.box2d.lunar_lander import LunarLander

from lander_cli.engine import serve


def start(mission):
    global env, score, touching
    env, score, touching = LunarLander(continuous=True, **mission["params"]), 0.0, False
    env.reset(seed=mission["seed"])
    return row() | {"terrain": [poly[0] for poly in env.sky_polys] + [env.sky_polys[-1][1]]}


def step(controls):
    global score, touching
    # Its main engine fires above 0, from half power up. Its side engines fire beyond ±0.5.
    _, reward, over, _, _ = env.step([controls["throttle"], controls["turn"]])
    score, was, touching = score + reward, touching, env.game_over or row()["legs"] > 0
    said = {"event": "contact"} if touching and not was else {}
    if over and reward > 0:
        said |= {"outcome": "LANDED", "reason": "at rest"}
    elif over:
        said |= (
            {"outcome": "CRASHED", "reason": "hull"}
            if env.game_over
            else {"outcome": "OUT_OF_BOUNDS"}
        )
    return row() | said


def row():
    body, legs = env.lander, sum(leg.ground_contact for leg in env.legs)
    (x, y), (vx, vy) = body.position, body.linearVelocity
    angle, spin = -degrees(body.angle), -degrees(body.angularVelocity)  # clockwise
    return {
        "x": x,
        "y": y,
        "vx": vx,
        "vy": vy,
        "angle": angle,
        "spin": spin,
        "legs": legs,
        "score": score,
    }


columns = {"vx": "m/s", "vy": "m/s", "angle": "°", "spin": "°/s", "legs": "", "score": ""}
serve(start, step, columns=columns, controls={"throttle": [0, 1], "turn": [-1, 1]})
