"""A small lander game that shares nothing with the product, and has a knob for each edit.

As a program it is an engine: `python toy_engine.py gravity=1.01 cap=6`.
"""

import json
import math
import struct
import sys

STOCK = {
    # factors on the mission's own values
    "gravity": 1.0, "thrust": 1.0, "turn_rate": 1.0, "fuel_burn": 1.0,
    # terms that the mission does not have
    "drag": 0.0, "quadratic_drag": 0.0, "side_force": 0.0,
    # other ways to write the step
    "integrator": "semi-implicit", "control_lag": 0, "damps_last": 0, "turns_last": 0,
    # rounding
    "float32": 0, "reordered": 0, "float32_constants": 0, "decimals": None,
    # outside the library
    "cap": None, "fade": None, "thin_air": None, "throttle_power": 1.0, "tilt_stop": None,
    # not motion
    "floor": 0.0, "altimeter": 0.0,
    # a landing below this speed is good, and earns fuel
    "soft": None,
    # frames differ in length by up to this share; positions are whole pixels, this many a metre
    "uneven": 0.0, "pixels": None,
}  # fmt: skip


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def play(mission, controls, last_frame, **edits):
    """Yield each frame's state. The ground is level, at y = 0."""
    knob = STOCK | edits
    physics, rocket, sim = mission["physics"], mission["rocket"], mission["sim"]
    gravity, power = physics["gravity"] * knob["gravity"], physics["max_accel"] * knob["thrust"]
    dt = 1 / sim["rate"] / sim["substeps"]
    if knob["float32_constants"]:
        gravity, dt = single(gravity), single(dt)
    x, y, vx, vy, angle, fuel = (
        mission["start"][k] for k in ("x", "y", "vx", "vy", "angle", "fuel")
    )
    level = accel = late = 0.0
    even = dt
    for frame in range(last_frame + 1):
        height = y - mission["craft"]["height"] / 2
        down = height <= knob["floor"]
        fuel += 10 * bool(down and knob["soft"] and -vy < knob["soft"])
        row = {"x": x, "y": y, "vx": vx, "vy": vy, "angle": angle, "fuel": fuel, "accel": accel}
        row["altitude"] = height + knob["altimeter"]
        if knob["decimals"] is not None:
            row = {name: round(value, knob["decimals"]) for name, value in row.items()}
        yield {"t": frame / sim["rate"] + late, **row, "state": "LANDED" if down else "FLYING"}
        if down:
            return
        was_late, late = late, knob["uneven"] / 2 * math.sin(2.4 * (frame + 1)) / sim["rate"]
        dt = even + (late - was_late) / sim["substeps"]
        sent = frame - knob["control_lag"]
        throttle, turn = (
            controls[name][min(sent, len(controls[name]) - 1)] if sent >= 0 else 0.0
            for name in ("throttle", "turn")
        )
        for _ in range(sim["substeps"]):
            facing, angle = angle, angle + turn * physics["turn_rate"] * knob["turn_rate"] * dt
            if knob["tilt_stop"]:
                angle = max(-knob["tilt_stop"], min(knob["tilt_stop"], angle))
            angle = (angle + 180) % 360 - 180 if abs(angle) > 180 else angle
            facing = math.radians(facing if knob["turns_last"] else angle)
            ramp = (physics["throttle_rate"] or 1e9) * dt
            level = max(level - ramp, min(level + ramp, throttle))
            share = level ** knob["throttle_power"] * (fuel > 0)
            if knob["fade"]:
                share *= 1 - y / knob["fade"]
            if knob["thin_air"]:
                share *= math.exp(-y / knob["thin_air"])
            if rocket:
                force = share * rocket["max_thrust"] * knob["thrust"]
                accel = force / (rocket["dry_mass"] + fuel)
                fuel -= force / rocket["exhaust_speed"] * knob["fuel_burn"] * dt
            else:
                accel = share * power
                fuel -= accel * physics["fuel_per_dv"] * knob["fuel_burn"] * dt
            fuel = max(fuel, 0.0)

            ax, ay = accel * math.sin(facing) + knob["side_force"], accel * math.cos(facing)
            was_x, was_y = vx, vy
            if knob["reordered"]:
                vx, vy = vx + ax * dt, (vy - gravity * dt) + ay * dt
            else:
                vx, vy = vx + ax * dt, vy + (ay - gravity) * dt
            ux, uy = (vx, vy) if knob["damps_last"] else (was_x, was_y)
            loss = (knob["drag"] + knob["quadratic_drag"] * math.hypot(ux, uy)) * dt
            vx, vy = vx - loss * ux, vy - loss * uy
            if knob["cap"]:
                vy = max(vy, -knob["cap"])
            new = {"explicit": 0, "trapezoid": 0.5, "semi-implicit": 1}[knob["integrator"]]
            x += (new * vx + (1 - new) * was_x) * dt
            y += (new * vy + (1 - new) * was_y) * dt
            if knob["pixels"]:
                x, y = (math.floor(value * knob["pixels"]) / knob["pixels"] for value in (x, y))
            if knob["float32"]:
                x, y, vx, vy, angle, fuel = map(single, (x, y, vx, vy, angle, fuel))


if __name__ == "__main__":
    from lander_cli.engine import serve

    given = {k: json.loads(v) for k, v in (word.split("=") for word in sys.argv[1:])}

    def start(mission):
        global held, flight
        held = {"throttle": [], "turn": []}
        flight = play(mission, held, 10**9, **given)
        return row_of(next(flight))

    def step(controls):
        for name, value in controls.items():
            held[name].append(value)
        return row_of(next(flight))

    def row_of(state):
        down = state.pop("state") == "LANDED"
        return state | {"event": "contact", "outcome": "CRASHED"} if down else state

    units = {"vx": "m/s", "vy": "m/s", "angle": "°", "altitude": "m", "fuel": "", "accel": "m/s²"}
    serve(start, step, columns=units, controls={"throttle": [0, 1], "turn": [-1, 1]})
